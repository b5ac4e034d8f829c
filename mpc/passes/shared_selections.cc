#include "mpc/passes/shared_selections.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "mpc/ops/op_classes.h"
#include "tercet/ops.h"

namespace mpc {
namespace {

bool is_selection(const Node& node) {
  return node.type.secret && is_one_of(node, " order_statistics order_positions ");
}

}  // namespace

void share_selections(Rewriter& graph) {
  std::map<std::pair<const Node*, bool>, std::set<std::int64_t>> wanted;
  // For each selection in its turn, since a rewrite may give it a new operand.
  std::vector<const std::set<std::int64_t>*> shared;
  for (const Tensor& tensor : graph.order()) {
    const Node& node = *tensor.node();
    if (!is_selection(node)) continue;
    auto& ranks = wanted[{node.inputs[0].node().get(), node.attribute<bool>("descending")}];
    ranks.insert(node.attribute<Ints>("ranks").begin(), node.attribute<Ints>("ranks").end());
    shared.push_back(&ranks);
  }
  if (shared.size() < 2) return;

  auto next = shared.begin();
  graph.rewrite([&](const Tensor& tensor) -> std::optional<Tensor> {
    const Node& node = *tensor.node();
    if (!is_selection(node)) return std::nullopt;
    const std::set<std::int64_t>& ranks = **next++;
    const Ints all(ranks.begin(), ranks.end());
    const auto own = std::ranges::search(all, node.attribute<Ints>("ranks"));
    if (own.empty() || own.size() == all.size()) return std::nullopt;
    Attributes attributes = node.attributes;
    attributes["ranks"] = all;
    return slice(apply_as_written(*node.op, node.inputs, attributes, node.name),
                 {.axis = -1, .start = own.begin() - all.begin(), .stop = own.end() - all.begin()});
  });
}

}  // namespace mpc
