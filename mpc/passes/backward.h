#pragma once

#include <span>
#include <vector>

#include "tercet/tensor.h"

namespace mpc {

/// One backward sweep: the ops that give gain * d(loss)/d(variable) for each of `variables`. The
/// graph under `loss` must be free of placeholders.
std::vector<Tensor> sweep_backward(const Tensor& loss, std::span<const Tensor> variables,
                                   double gain);

}  // namespace mpc
