#pragma once

#include <vector>

#include "tercet/tensor.h"

namespace mpc {

/// The gradient of a one-element `loss` with respect to each of `variables`, as more graph.
/// A variable that the loss does not depend on gets zeros. Integer tensors have no gradient.
/// The backward ops are built when a program is run, after its forward ops have been fused.
std::vector<Tensor> gradients(const Tensor& loss, const std::vector<Tensor>& variables);

}  // namespace mpc
