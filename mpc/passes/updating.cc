#include "mpc/passes/updating.h"

#include <utility>

#include "mpc/passes/placeholders.h"
#include "tercet/program.h"

namespace mpc {

Tensor updating(const Tensor& value, const std::vector<Update>& updates) {
  if (updates.empty()) return value;
  Program("updating").update(updates);  // Refuses a bad update where it is written.
  std::vector<Tensor> operands{value};
  for (const Update& update : updates)
    operands.insert(operands.end(), {update.state, update.value});
  return apply(placeholders::updating(), std::move(operands), {}, value.name());
}

void hoist_updates(Rewriter& graph) {
  std::vector<Tensor> pairs;
  for (const Tensor& tensor : graph.order()) {
    const Node& node = *tensor.node();
    if (node.op != &placeholders::updating()) continue;
    pairs.insert(pairs.end(), node.inputs.begin() + 1, node.inputs.end());
  }
  if (pairs.empty()) return;
  graph.add_roots(pairs);
  graph.rewrite([](const Tensor& tensor) -> std::optional<Tensor> {
    if (tensor.node()->op != &placeholders::updating()) return std::nullopt;
    return tensor.node()->inputs[0];
  });
}

}  // namespace mpc
