#include "mpc/graph/walk.h"

#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "mpc/graph/op_def.h"

namespace mpc {

std::vector<Tensor> topological_order(const std::vector<Tensor>& roots,
                                      const std::function<bool(const Tensor&)>& is_leaf) {
  struct Visit {
    const Tensor* tensor;
    std::size_t next_input;
  };
  std::vector<Tensor> order;
  std::unordered_set<const Node*> seen;
  std::vector<Visit> stack;
  const auto enter = [&](const Tensor& tensor) {
    if (!seen.insert(tensor.node().get()).second) return;
    stack.push_back({&tensor, is_leaf && is_leaf(tensor) ? tensor.node()->inputs.size() : 0});
  };
  for (const Tensor& root : roots) {
    enter(root);
    while (!stack.empty()) {
      Visit& visit = stack.back();
      const Node& node = *visit.tensor->node();
      if (node.op->source == Source::none && visit.next_input < node.inputs.size()) {
        enter(node.inputs[visit.next_input++]);
      } else {
        order.push_back(*visit.tensor);
        stack.pop_back();
      }
    }
  }
  return order;
}

std::vector<Tensor> roots_of(const Program& program) {
  std::vector<Tensor> roots;
  for (const Update& update : program.updates())
    roots.insert(roots.end(), {update.state, update.value});
  for (const Output& output : program.outputs()) roots.push_back(output.value);
  return roots;
}

Program replace_sources(const Program& program,
                        const std::function<Tensor(const Tensor&)>& replace) {
  std::unordered_map<const Node*, Tensor> replaced;
  const auto now = [&](const Tensor& tensor) { return replaced.at(tensor.node().get()); };
  for (const Tensor& tensor : topological_order(roots_of(program))) {
    const Node& node = *tensor.node();
    if (node.op->source != Source::none) {
      replaced.emplace(&node, replace(tensor));
      continue;
    }
    std::vector<Tensor> inputs;
    inputs.reserve(node.inputs.size());
    for (const Tensor& input : node.inputs) inputs.push_back(now(input));
    replaced.emplace(&node, with_operands(node, std::move(inputs)));
  }

  Program result(program.name());
  for (const Update& update : program.updates())
    result.update(now(update.state), now(update.value));
  for (const Output& output : program.outputs()) {
    result.reveal(output.name, now(output.value), {.to = output.to});
  }
  return result;
}

}  // namespace mpc
