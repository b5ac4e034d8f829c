#pragma once

#include <optional>

#include "mpc/core/axes.h"
#include "tercet/tensor.h"

// The cheap ways from precise reals to fixed point, for modules and optimisers.
namespace mpc {

/// Data with a root mean square below this many ulps would lose a tenth of itself to rounding.
inline constexpr double least_data_ulps = 4;

inline bool is_fixed(const Tensor& x) {
  return x.type().fraction_bits > 0 && x.type().fraction_bits != precise;
}

/// A value that mixed precision has computed, in fixed point. It is not held to the promise.
Tensor to_fixed(const Tensor& x, int fraction_bits);
/// Data that enters mixed precision. An owner's values are converted without a message. The run
/// ends with RangeError if they have no bounds, and are too small for those bits.
Tensor data_to_fixed(const Tensor& x, int fraction_bits);

/// Fixed point by which data is multiplied. What is left after a sum over `axes` of the data, and
/// `own_axes` of these, are the features that pair up.
struct Weights {
  Tensor values;
  Ints axes;
  Ints own_axes;
};
/// The same, but data without bounds for its weights is checked too. And so is each feature, for
/// whether its weights would magnify its rounding, or it theirs.
Tensor data_to_fixed(const Tensor& x, int fraction_bits, const Weights& weights);

/// If x is fixed point that has been made precise, and at most reshaped since: the bits that it
/// had.
std::optional<int> earlier_bits(const Tensor& x);

/// ln(x + 2 ulps) with 20 fraction bits, for an x of 0 or more.
Tensor rough_log(const Tensor& x);

}  // namespace mpc
