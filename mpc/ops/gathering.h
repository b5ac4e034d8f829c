#pragma once

#include <span>

#include "mpc/core/kernels/strided.h"
#include "mpc/graph/op_def.h"
#include "mpc/ops/cleartext.h"
#include "mpc/ops/typing.h"

namespace mpc {

/// Completes the record of an op that only picks elements of its one operand. `view_of` says which,
/// and throws if the node's attributes do not suit the operand.
template <View (*view_of)(const Node&)>
OpDef gathering_op(OpDef op) {
  op.arity = {1};
  op.infer = [](const Node& node) {
    return result_type(node, view_of(node).shape, node.operand(0).bounds, Kind::bit);
  };
  op.reference = [](const Node& node, std::span<const Array> operands) {
    return in_the_clear(node, operands, [&](const auto& x) { return gather(x[0], view_of(node)); });
  };
  op.lower = [](Lowering& plan, const Node& node, std::span<const Wire> x) {
    return plan.gather(x[0], view_of(node));
  };
  return op;
}

}  // namespace mpc
