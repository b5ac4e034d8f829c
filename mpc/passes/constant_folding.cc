#include "mpc/passes/constant_folding.h"

#include <vector>

#include "mpc/graph/intervals.h"
#include "mpc/ops/builtin.h"
#include "tercet/error.h"

namespace mpc {
namespace {

// So that the time that `explain` takes does not grow with the size of tensors.
constexpr std::int64_t most_elements = 4096;

}  // namespace

std::optional<Tensor> ConstantFolding::rewrite(const Tensor& root, PassContext& /*context*/) const {
  const Node& node = *root.node();
  // A constant can neither hold bits nor wrap.
  if (node.inputs.empty() || node.type.secret || node.type.kind == Kind::bit || node.type.wraps) {
    return std::nullopt;
  }
  std::vector<Array> operands;
  std::int64_t elements = 0;
  for (const Tensor& input : node.inputs) {
    if (input.node()->op != &ops::constant()) return std::nullopt;
    operands.push_back(input.node()->attribute<Array>("value"));
    elements += input.shape().size();
  }
  // A broadcast is shorter to send than its result.
  if (elements > most_elements || root.shape().size() > elements) return std::nullopt;

  try {
    Tensor value = constant(node.op->reference(node, operands));
    if (contains(node.type.bounds, value.type().bounds)) return value;
    return std::nullopt;
  } catch (const RangeError&) {
    return std::nullopt;  // The run reports it, as it would for any other values.
  }
}

}  // namespace mpc
