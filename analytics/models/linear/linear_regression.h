#pragma once

#include "analytics/models/estimator.h"

namespace mpc::analytics {

/// Least squares with an intercept.
const Estimator& linear_regression();

}  // namespace mpc::analytics
