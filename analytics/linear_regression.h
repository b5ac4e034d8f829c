#pragma once

#include "analytics/fitting.h"

namespace mpc::analytics {

/// Fits least squares with an intercept. The loss is within 0.1% of the optimum, or there is a
/// warning, or its `rounding` gives one.
Fit fit_linear(Ledger& ledger, const TrainingData& data, const TrainOptions& options);

}  // namespace mpc::analytics
