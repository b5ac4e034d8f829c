#pragma once

#include <optional>
#include <span>
#include <vector>

#include "tercet/tensor.h"

namespace mpc {

/// One backward sweep: the ops that give d(loss)/d(variable) for each of `variables`, or nothing
/// for one that the sweep does not reach. The graph under `loss` must be free of placeholders.
///
/// With a `gain`, each secret result is a precise real times that. It has the digits of its largest
/// element, however small the loss is.
std::vector<std::optional<Tensor>> sweep_backward(const Tensor& loss,
                                                  std::span<const Tensor> variables,
                                                  std::optional<double> gain);

}  // namespace mpc
