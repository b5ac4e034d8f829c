#pragma once

#include <cstddef>
#include <optional>

#include "mpc/graph/node.h"

namespace mpc {

/// One value, computed in two ways that give the same type. The fast plan takes `quick`, and its
/// guard trips if the bit `doubt` is set. The exact plan takes `careful`.
Tensor fallback(const Tensor& quick, const Tensor& careful,
                const std::optional<Tensor>& doubt = std::nullopt);

/// Whether the fast plan, or else the exact one, computes that operand for the node.
bool reads_operand(const Node& node, std::size_t operand, bool fast);

}  // namespace mpc
