#pragma once

#include <vector>

#include "tercet/autograd.h"

namespace mpc {

class Rewriter;

/// gain * gradients(loss, variables), each rounded once.
std::vector<Tensor> scaled_gradients(const Tensor& loss, const std::vector<Tensor>& variables,
                                     double gain);

/// Replaces the placeholders that `gradients` returned by the ops that compute them. Updates must
/// have been hoisted.
void expand_gradients(Rewriter& graph);

}  // namespace mpc
