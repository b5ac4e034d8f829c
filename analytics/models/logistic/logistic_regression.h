#pragma once

#include "analytics/models/estimator.h"

namespace mpc::analytics {

/// Logistic regression with an intercept, for two classes.
const Estimator& logistic_regression();

}  // namespace mpc::analytics
