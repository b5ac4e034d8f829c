#pragma once

#include <optional>

#include "tercet/tensor.h"

// The cheap ways from precise reals to fixed point, for modules and optimisers.
namespace mpc {

/// Data with a root mean square below this many ulps would lose a tenth of itself to rounding.
inline constexpr double least_data_ulps = 4;

/// A value that mixed precision has computed, in fixed point. It is not held to the promise.
Tensor to_fixed(const Tensor& x, int fraction_bits);
/// Data that enters mixed precision. An owner's values are converted without a message. Unless they
/// have bounds, the run ends with RangeError if they are too small for those bits.
Tensor data_to_fixed(const Tensor& x, int fraction_bits);
/// If x is fixed point that has been made precise, and at most reshaped since: the bits that it
/// had.
std::optional<int> earlier_bits(const Tensor& x);

/// ln(x + 2 ulps) with 20 fraction bits, for an x of 0 or more.
Tensor rough_log(const Tensor& x);

}  // namespace mpc
