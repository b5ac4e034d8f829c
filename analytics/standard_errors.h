#pragma once

#include "analytics/whitening.h"

namespace mpc::analytics {

/// What turns the residuals' standard deviation into the standard errors of least squares on the
/// centred columns X that `whitened` came from. With C the inverse of X'X, it is a vector of:
///
/// - The root of C[j, j], for each column j.
/// - The root of n m'Cm, for the columns' `means` m over n rows, which the intercept needs.
/// - The rank of X.
///
/// A root is -1 if collinear columns leave its coefficient open.
Tensor error_factors(Ledger& ledger, const Whitened& whitened, const Tensor& means);

}  // namespace mpc::analytics
