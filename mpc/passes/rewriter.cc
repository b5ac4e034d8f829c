#include "mpc/passes/rewriter.h"

#include <algorithm>
#include <span>
#include <utility>

#include "mpc/graph/walk.h"
#include "mpc/ops/builtin.h"
#include "mpc/passes/placeholders.h"

namespace mpc {
namespace {

std::span<const Tensor> operands_of(const Node& node) {
  return node.op->source == Source::none ? std::span(node.inputs) : std::span<const Tensor>();
}

// A variable must stay a node of its own. If it became one with an equal value, its gradient would
// take in that value's other users.
Tensor distinct_copy(const Tensor& x) {
  return apply(ops::reshape(), {x}, {{"shape", x.shape().extents()}});
}

}  // namespace

Rewriter::Rewriter(std::vector<Tensor> roots) : roots_(std::move(roots)) { survey(); }

void Rewriter::add_roots(const std::vector<Tensor>& more) {
  roots_.insert(roots_.end(), more.begin(), more.end());
  survey();
}

void Rewriter::survey() {
  order_ = topological_order(roots_);
  uses_.clear();
  variables_.clear();
  for (const Tensor& root : roots_) ++uses_[root.node().get()];
  for (const Tensor& tensor : order_) {
    const Node& node = *tensor.node();
    for (const Tensor& operand : operands_of(node)) ++uses_[operand.node().get()];
    if (node.op != &placeholders::backward()) continue;
    for (const Tensor& variable : std::span(node.inputs).subspan(1)) {
      variables_.insert(variable.node().get());
    }
  }
}

std::size_t Rewriter::uses(const Tensor& tensor) const {
  const auto found = uses_.find(tensor.node().get());
  return found == uses_.end() ? 0 : found->second;
}

void Rewriter::rewrite(const Rule& rule) {
  Changes changes;
  for (const Tensor& original : order_) {
    const Node* node = original.node().get();
    if (node->op->source != Source::none) continue;
    Tensor current = on_new_operands(original, changes);
    if (const std::optional<Tensor> value = rule(current)) {
      const Tensor replacement = variables_.contains(node) ? distinct_copy(*value) : *value;
      move_uses(current, replacement);
      current = replacement;
    }
    if (current.node().get() != node) changes.emplace(node, current);
  }
  if (changes.empty()) return;
  for (Tensor& root : roots_) {
    if (const auto found = changes.find(root.node().get()); found != changes.end()) {
      root = found->second;
    }
  }
  survey();
}

Tensor Rewriter::on_new_operands(const Tensor& tensor, const Changes& changes) {
  const Node& node = *tensor.node();
  const auto has_changed = [&](const Tensor& x) { return changes.contains(x.node().get()); };
  if (std::ranges::none_of(node.inputs, has_changed)) return tensor;
  std::vector<Tensor> operands = node.inputs;
  for (Tensor& operand : operands) {
    if (has_changed(operand)) operand = changes.at(operand.node().get());
  }
  Tensor rebuilt = with_operands(node, std::move(operands));
  uses_[rebuilt.node().get()] = uses(tensor);
  uses_.erase(&node);
  return rebuilt;
}

// Counts references: new nodes start to use their operands, and those left unused stop.
void Rewriter::move_uses(const Tensor& from, const Tensor& to) {
  const std::size_t moved = uses(from);
  std::vector<std::pair<const Node*, std::size_t>> waiting;
  const auto next = [&] {
    const auto last = waiting.back();
    waiting.pop_back();
    return last;
  };
  const auto pass_on = [&](const Node* node) {
    for (const Tensor& operand : operands_of(*node)) waiting.emplace_back(operand.node().get(), 1);
  };
  for (waiting.emplace_back(to.node().get(), moved); !waiting.empty();) {
    const auto [node, count] = next();
    const auto [entry, is_new] = uses_.try_emplace(node, 0);
    entry->second += count;
    if (is_new) pass_on(node);
  }
  for (waiting.emplace_back(from.node().get(), moved); !waiting.empty();) {
    const auto [node, count] = next();
    const auto entry = uses_.find(node);
    if (entry == uses_.end()) continue;
    entry->second -= count;
    if (entry->second > 0) continue;
    uses_.erase(entry);
    pass_on(node);
  }
}

}  // namespace mpc
