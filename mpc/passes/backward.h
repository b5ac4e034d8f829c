#pragma once

#include <optional>
#include <span>
#include <vector>

#include "tercet/tensor.h"

namespace mpc {

/// One backward sweep: the ops that give gain * d(loss)/d(variable) for each of `variables`, or
/// nothing for one that the sweep does not reach. The graph under `loss` must be free of
/// placeholders.
std::vector<std::optional<Tensor>> sweep_backward(const Tensor& loss,
                                                  std::span<const Tensor> variables, double gain);

}  // namespace mpc
