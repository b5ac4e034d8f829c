#pragma once

#include <gmock/gmock.h>

#include "tercet/error.h"

namespace mpc::testing {

/// Matches a function that throws an `E` whose message holds every one of `parts`.
template <class E, class... Parts>
auto fails_with(const Parts&... parts) {
  return ::testing::ThrowsMessage<E>(::testing::AllOf(::testing::HasSubstr(parts)...));
}

}  // namespace mpc::testing
