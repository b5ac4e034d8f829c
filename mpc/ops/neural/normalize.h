#pragma once

#include "mpc/core/axes.h"
#include "tercet/tensor.h"

// The ops behind BatchNorm and LayerNorm.
namespace mpc {

/// The fraction bits of a mean square of values that have `fraction_bits`.
int mean_square_bits(int fraction_bits);
/// The least `eps` that those can hold.
inline constexpr double least_eps = 1e-7;

/// The mean of x^2 over `axes`, which stay with extent 1.
Tensor mean_square(const Tensor& x, const Ints& axes);
/// x / sqrt(mean_square(x, axes) + eps).
Tensor normalize(const Tensor& x, const Ints& axes, double eps);

}  // namespace mpc
