#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "tercet/tensor.h"

namespace mpc {

/// In what precision a gradient passes through fixed point.
enum class Sweep : std::uint8_t {
  /// In that fixed point.
  plain,
  /// The same, but first divided by its own size if it was precise. The results are precise.
  scaled,
  /// It stays precise, and so do the slopes of functions that level off.
  careful,
  /// A plain one, times a learning rate. That is a public scalar which follows the variables, and
  /// the gain is its usual size.
  stepped,
};

/// One backward sweep: the ops that give gain * d(loss)/d(variable) for each of `variables`, or
/// nothing for one that the sweep does not reach. The graph under `loss` must be free of
/// placeholders.
///
/// A scaled sweep gives one more result: a real that is positive if fixed point left some gradient
/// hardly any digits. That is nothing if no gradient passed through any.
std::vector<std::optional<Tensor>> sweep_backward(const Tensor& loss,
                                                  std::span<const Tensor> variables, Sweep sweep,
                                                  double gain);

}  // namespace mpc
