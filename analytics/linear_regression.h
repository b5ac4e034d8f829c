#pragma once

#include "analytics/fitting.h"

namespace mpc::analytics {

/// Fits least squares with an intercept.
Fit fit_linear(Ledger& ledger, const TrainingData& data, const ScaledData& scaled,
               const TrainOptions& options);

}  // namespace mpc::analytics
