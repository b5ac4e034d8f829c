#pragma once

namespace mpc::testing {

/// One unit in the last place, at 16 fraction bits.
inline constexpr double ulp = 0x1p-16;

}  // namespace mpc::testing
