#pragma once

#include "analytics/models/fitting.h"

namespace mpc::analytics {

/// Trains a multilayer perceptron by gradient descent, on classes or on a quantity.
Fit fit_perceptron(DisclosureLog& disclosure_log, const TrainingData& data,
                   const ScaledData& scaled, const TrainOptions& options);

}  // namespace mpc::analytics
