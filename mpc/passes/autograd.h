#pragma once

#include <vector>

#include "tercet/autograd.h"

namespace mpc {

/// gain * gradients(loss, variables), each rounded once.
std::vector<Tensor> scaled_gradients(const Tensor& loss, const std::vector<Tensor>& variables,
                                     double gain);

}  // namespace mpc
