#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "mpc/graph/op_def.h"
#include "tercet/autograd.h"
#include "tercet/error.h"
#include "tercet/layers.h"

namespace mpc::layers {

Sgd::Sgd(std::vector<Tensor> parameters, const SgdOptions& options)
    : parameters_(std::move(parameters)), options_(options) {
  if (!std::isfinite(options.rate) || options.rate <= 0) {
    throw InputError(fmt::format("Sgd: 'rate' is {}, but must be positive", options.rate));
  }
  if (std::isnan(options.momentum) || options.momentum < 0 || options.momentum >= 1) {
    throw InputError(fmt::format("Sgd: 'momentum' is {}, but must be in [0, 1)", options.momentum));
  }
  if (parameters_.empty()) throw InputError("Sgd: 'parameters' is empty");
  for (const Tensor& parameter : parameters_) {
    if (parameter.node()->op->source != Source::state || parameter.type().kind != Kind::real) {
      throw InputError(
          fmt::format("Sgd: {} is not a parameter: make it with mpc::state, from reals",
                      parameter.node()->describe()));
    }
    if (options.momentum == 0) continue;
    velocities_.push_back(
        state(parameter.name() + "/velocity", broadcast_to(constant(0.0), parameter.shape()),
              {.fraction_bits = parameter.type().fraction_bits, .anonymous = true}));
  }
}

std::vector<Update> Sgd::minimize(const Tensor& loss) const {
  const std::vector<Tensor> slopes = gradients(loss, parameters_);
  std::vector<Update> updates;
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    Tensor direction = slopes[i];
    if (!velocities_.empty()) {
      direction = scale(velocities_[i], options_.momentum) + direction;
      updates.push_back({velocities_[i], direction});
    }
    updates.push_back({parameters_[i], parameters_[i] - scale(direction, options_.rate)});
  }
  return updates;
}

}  // namespace mpc::layers
