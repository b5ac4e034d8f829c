#include "analytics/models/estimator.h"

#include "analytics/models/linear/linear_regression.h"
#include "analytics/models/logistic/logistic_regression.h"
#include "analytics/models/mlp/perceptron.h"
#include "tercet/error.h"

namespace mpc::analytics {

const Estimator& estimator_of(ModelKind kind) {
  switch (kind) {
    case ModelKind::linear:
      return linear_regression();
    case ModelKind::logistic:
      return logistic_regression();
    case ModelKind::mlp:
      return perceptron();
  }
  throw InputError("there is no such kind of model");
}

}  // namespace mpc::analytics
