#pragma once

#include "analytics/models/fitting.h"

namespace mpc::analytics {

/// Fits least squares with an intercept.
Fit fit_linear(DisclosureLog& disclosure_log, const TrainingData& data, const ScaledData& scaled,
               const TrainOptions& options);

}  // namespace mpc::analytics
