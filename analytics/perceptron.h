#pragma once

#include "analytics/fitting.h"

namespace mpc::analytics {

/// Trains a multilayer perceptron by gradient descent, on classes or on a quantity.
Fit fit_perceptron(Ledger& ledger, const TrainingData& data, const ScaledData& scaled,
                   const TrainOptions& options);

}  // namespace mpc::analytics
