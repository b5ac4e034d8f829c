#pragma once

#include "analytics/models/fitting.h"

namespace mpc::analytics {

/// Fits logistic regression with an intercept to two classes. Throws InputError, naming the
/// columns, if the penalised loss has no one optimum, and LimitError if it does not reach that.
Fit fit_logistic(DisclosureLog& disclosure_log, const TrainingData& data, const ScaledData& scaled,
                 const TrainOptions& options);

}  // namespace mpc::analytics
