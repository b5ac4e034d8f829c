#pragma once

#include "analytics/fitting.h"

namespace mpc::analytics {

/// Fits logistic regression with an intercept to two classes, by Newton's method. It ends at the
/// optimum of the penalised loss, or there is a warning.
Fit fit_logistic(Ledger& ledger, const TrainingData& data, const TrainOptions& options);

}  // namespace mpc::analytics
