#pragma once

#include "mpc/io/columns/exact_sums.h"
#include "mpc/ops/builtin.h"

// Columns of unknown scale have no bounds to declare, so the recipes keep their values near or
// below 1 by construction, and spend the ring on fraction bits.
namespace mpc::analytics {

/// Enough to tell nearly collinear columns apart. Products need the 128-bit ring, so recipes take
/// few.
inline constexpr int fine_bits = 40;
/// The most at which products, if below 16, stay in the 64-bit ring.
inline constexpr int working_bits = 28;

/// Turns off the range checks for x and all that is computed from it. Intervals cannot see that a
/// column has unit norm, so checking would put every step in the 128-bit ring.
inline Tensor bounded_by_construction(const Tensor& x) { return apply(ops::wrapping(), {x}); }

}  // namespace mpc::analytics
