#pragma once

#include <vector>

#include "tercet/autograd.h"

namespace mpc {

class Rewriter;

/// gain * gradients(loss, variables), each rounded once.
std::vector<Tensor> scaled_gradients(const Tensor& loss, const std::vector<Tensor>& variables,
                                     double gain);

/// Whether the loss uses the variable of `slope`, a result of `scaled_gradients`, in a way that has
/// a gradient. If not, `slope` holds zeros.
bool is_reached(const Tensor& slope);

/// Replaces the placeholders that `gradients` returned by the ops that compute them. Updates must
/// have been hoisted.
void expand_gradients(Rewriter& graph);

}  // namespace mpc
