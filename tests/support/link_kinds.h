#pragma once

#include <gtest/gtest.h>

#include <string>

#include "mpc/network/link_kind.h"

/// Runs a suite whose parameter is a LinkKind over each kind of link.
#define INSTANTIATE_FOR_EACH_LINK(suite)                                            \
  INSTANTIATE_TEST_SUITE_P(Each, suite, ::testing::ValuesIn(::mpc::all_link_kinds), \
                           [](const auto& each) { return std::string(name_of(each.param)); })
