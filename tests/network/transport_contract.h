#pragma once

#include <gtest/gtest.h>

#include <array>
#include <memory>

#include "mpc/network/transport.h"

namespace mpc {

using Transports = std::array<std::unique_ptr<Transport>, 3>;

/// What every Transport promises. The parameter makes three linked ends.
class TransportContract : public testing::TestWithParam<Transports (*)()> {
 protected:
  Transports ends_ = GetParam()();
};

}  // namespace mpc
