#pragma once

#include <optional>
#include <vector>

#include "tercet/autograd.h"

namespace mpc {

class Rewriter;

/// rate * gradients(loss, variables), for a public scalar that is usually about `usual_rate`.
std::vector<Tensor> gradient_steps(const Tensor& loss, std::vector<Tensor> variables,
                                   const Tensor& rate, double usual_rate);

/// gain * gradients(loss, variables). Those that are secret are precise reals.
struct PreciseGradients {
  /// They have the digits of their largest element, however small the loss is, unless `faint`.
  std::vector<Tensor> quick;
  /// The same, however deep or saturated the network is, for several times the cost. There are none
  /// if those are the quick ones, or if the loss comes from stated fraction bits alone.
  std::vector<Tensor> careful{};
  /// One secret bit, beside careful ones.
  std::optional<Tensor> faint{};
};
PreciseGradients precise_gradients(const Tensor& loss, const std::vector<Tensor>& variables,
                                   double gain);

/// Whether the loss uses the variable of `slope`, one of its gradients, in a way that has
/// a gradient. If not, `slope` holds zeros.
bool is_reached(const Tensor& slope);

/// Replaces the placeholders that `gradients` returned by the ops that compute them. Updates must
/// have been hoisted.
void expand_gradients(Rewriter& graph);

}  // namespace mpc
