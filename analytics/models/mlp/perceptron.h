#pragma once

#include "analytics/models/estimator.h"

namespace mpc::analytics {

/// A multilayer perceptron, trained by gradient descent on classes or on a quantity.
const Estimator& perceptron();

}  // namespace mpc::analytics
