#include "mpc/passes/common_subexpressions.h"

#include <cstddef>
#include <map>
#include <string>
#include <unordered_map>
#include <utility>

#include "mpc/graph/hashing.h"
#include "mpc/graph/op_def.h"

namespace mpc {
namespace {

// Nodes get one number if they are sure to have one value.
struct Numbering {
  /// For each computed node, in the graph's order.
  std::vector<std::size_t> numbers;
  /// For each number, the first name that one of its nodes has.
  std::vector<std::string> names;
};

Numbering number_values(const std::vector<Tensor>& order) {
  Numbering result;
  std::unordered_map<const Node*, std::size_t> number_of;
  std::map<Digest, std::size_t> known;
  for (const Tensor& tensor : order) {
    const Node& node = *tensor.node();
    std::size_t number = result.names.size();
    if (node.op->source == Source::none) {
      Hasher hasher(node.op->name);
      hasher.integer(std::ssize(node.inputs));
      for (const Tensor& input : node.inputs) hasher.integer(number_of.at(input.node().get()));
      hash_attributes(hasher, node);
      number = known.try_emplace(hasher.finish(), number).first->second;
      result.numbers.push_back(number);
    }
    number_of.emplace(&node, number);
    if (number == result.names.size()) result.names.emplace_back();
    if (result.names[number].empty()) result.names[number] = node.name;
  }
  return result;
}

}  // namespace

std::vector<std::string_view> merge_common_subexpressions(Rewriter& graph) {
  const Numbering values = number_values(graph.order());
  std::vector<std::string_view> merged;
  std::map<std::pair<std::size_t, std::string>, Tensor> kept;
  auto next_number = values.numbers.begin();
  graph.rewrite([&](const Tensor& tensor) -> std::optional<Tensor> {
    const Node& node = *tensor.node();
    const std::size_t number = *next_number++;
    // A node without a name joins the first equal one that has one, even if that comes later.
    const std::string& name = node.name.empty() ? values.names[number] : node.name;
    const auto [entry, is_first] = kept.try_emplace({number, name}, tensor);
    if (!is_first) {
      merged.push_back(node.op->name);
      return entry->second;
    }
    if (name == node.name) return std::nullopt;
    return entry->second = apply_as_written(*node.op, node.inputs, node.attributes, name);
  });
  return merged;
}

}  // namespace mpc
