#pragma once

#include "mpc/ops/expression.h"

namespace mpc {

/// Beyond this, the error function is nearer to 1 than any other double is.
inline constexpr double error_function_end = 6;

/// erf(x) for a settled precise x within that end, to about 1e-15 of itself.
Expr error_function(Expr x);

}  // namespace mpc
