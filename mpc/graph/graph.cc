#include "mpc/graph/graph.h"

#include <fmt/format.h>

#include <map>
#include <string_view>
#include <utility>

#include "mpc/graph/hashing.h"
#include "mpc/graph/op_def.h"
#include "mpc/graph/source.h"
#include "mpc/graph/walk.h"
#include "tercet/error.h"

namespace mpc {

Graph::Graph(Program program, const GraphLimits& limits)
    : program_(std::move(program)), limits_(limits), nodes_(topological_order(roots_of(program_))) {
  for (const Tensor& tensor : nodes_) indices_.emplace(tensor.node().get(), indices_.size());
  collect_inputs();
  digest_ = compute_digest();
}

void Graph::collect_inputs() {
  std::map<std::pair<Source, std::string_view>, const Node*> by_name;
  for (const Tensor& tensor : nodes_) {
    const Node& node = *tensor.node();
    const Source source = node.op->source;
    if (source != Source::input && source != Source::state) continue;
    if (is_anonymous(node) || !node.inputs.empty()) {
      throw InputError(fmt::format("{} has not been bound to a session", node.describe()));
    }
    const auto [first, is_new] = by_name.try_emplace({source, node.name}, &node);
    if (first->second->type != node.type || !same_variable(*first->second, node)) {
      throw InputError(fmt::format(
          "program '{}' declares {} twice, with different types or owners: rename one of them",
          program_.name(), node.describe()));
    }
    if (is_new && source == Source::input) inputs_.push_back(tensor);
  }
}

Digest Graph::compute_digest() const {
  Hasher hasher("tercet.v1 program");
  const auto position = [&](const Tensor& tensor) {
    return static_cast<std::int64_t>(index(tensor));
  };
  hasher.text(program_.name()).integer(std::ssize(nodes_));
  for (const Tensor& tensor : nodes_) {
    const Node& node = *tensor.node();
    hasher.text(node.op->name).text(node.name).integer(std::ssize(node.inputs));
    for (const Tensor& input : node.inputs) hasher.integer(position(input));
    hash_attributes(hasher, node);
  }
  hasher.integer(std::ssize(program_.updates()));
  for (const Update& update : program_.updates()) {
    hasher.integer(position(update.state)).integer(position(update.value));
  }
  for (const Output& output : program_.outputs()) {
    hasher.text(output.name).integer(position(output.value)).integer(std::ssize(output.to));
    for (const Party party : output.to) hasher.integer(party.number());
  }
  return hasher.finish();
}

}  // namespace mpc
