#pragma once

#include <vector>

#include "tercet/autograd.h"

namespace mpc {

class Rewriter;

/// gain * gradients(loss, variables). Those that are secret are precise reals, which have the
/// digits of their largest element however small that is.
std::vector<Tensor> precise_gradients(const Tensor& loss, const std::vector<Tensor>& variables,
                                      double gain);

/// Whether the loss uses the variable of `slope`, one of its gradients, in a way that has
/// a gradient. If not, `slope` holds zeros.
bool is_reached(const Tensor& slope);

/// Replaces the placeholders that `gradients` returned by the ops that compute them. Updates must
/// have been hoisted.
void expand_gradients(Rewriter& graph);

}  // namespace mpc
