#pragma once

#include <cstddef>
#include <span>

#include "mpc/core/kernels/strided.h"
#include "mpc/graph/lowering.h"
#include "mpc/graph/node.h"

namespace mpc {

/// One operand of `node`, repeated to the shape of its result.
inline View operand_view(const Node& node, std::size_t index) {
  return broadcast_view(node.operand(index).shape, node.type.shape);
}

inline Wire broadcast_operand(Lowering& plan, const Node& node, std::span<const Wire> operands,
                              std::size_t index) {
  if (node.operand(index).shape.size() == node.type.shape.size()) return operands[index];
  return plan.gather(operands[index], operand_view(node, index));
}

/// The gradient of broadcasting: sums `gradient` over the axes along which `shape` was repeated.
Tensor sum_to_shape(const Tensor& gradient, const Shape& shape);

}  // namespace mpc
