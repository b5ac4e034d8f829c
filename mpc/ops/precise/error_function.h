#pragma once

#include "mpc/ops/expression.h"

namespace mpc {

/// Beyond this, the error function is nearer to 1 than any other double is.
inline constexpr double error_function_end = 6;

/// erf(x) for a settled precise x within that end, to about 1e-15 of itself.
Expr error_function(Expr x);

/// erf(factor * x) for any precise x, in fixed point and for a quarter of the traffic. Its error is
/// absolute.
Expr quick_error_function(Expr x, double factor);
inline constexpr double quick_erf_error = 0x1p-47;

}  // namespace mpc
