#include "mpc/runtime/state_table.h"

#include <fmt/core.h>

#include "mpc/graph/source.h"
#include "mpc/graph/walk.h"
#include "mpc/ops/builtin.h"
#include "tercet/error.h"

namespace mpc {

Tensor named_state(const std::string& name, const Type& type) {
  return apply(ops::state(), {}, {{"type", type}}, name);
}

Program initializer(const Tensor& state, const Tensor& value) {
  return Program("initialise " + state.name()).update(state, value);
}

void require_state_type(const Tensor& tensor, const Type& held) {
  if (tensor.node()->op->source != Source::state || held == tensor.type()) return;
  throw InputError(fmt::format("state '{}' is a {} in this session, not a {}: rename one of them",
                               tensor.name(), to_string(held), to_string(tensor.type())));
}

std::string StateTable::fresh_name(const std::string& label) {
  return fmt::format("{}#{}", label, ++names_given_);
}

std::shared_ptr<const Graph> StateTable::prepare(const Program& program) {
  std::erase_if(prepared_, [](const auto& entry) { return entry.first.expired(); });
  if (const auto found = prepared_.find(program.revision_); found != prepared_.end()) {
    return found->second;
  }
  const auto graph = std::make_shared<const Graph>(
      replace_sources(program, [this](const Tensor& source) { return bind(source); }));
  return prepared_[program.revision_] = graph;
}

Tensor StateTable::bind(const Tensor& source) {
  const Node& node = *source.node();
  if (node.op->source != Source::state) return source;
  if (!is_anonymous(node) && node.inputs.empty()) return source;  // Bound already.

  std::string name = node.name;
  if (is_anonymous(node)) {
    if (!anonymous_.contains(source.node())) {
      if (node.inputs.empty()) {
        throw InputError("a tensor was shared in another session: share its values in this one");
      }
      anonymous_.emplace(source.node(), fresh_name(node.name));
    }
    name = anonymous_.at(source.node());
  }
  const Tensor bound = named_state(name, node.type);
  if (!initialized_.contains(name)) initialize(node.inputs.at(0), bound);
  return bound;
}

void StateTable::initialize(const Tensor& value, const Tensor& bound) {
  run_(prepare(initializer(bound, value)));
  initialized_.insert(bound.name());
}

Tensor StateTable::store(const std::function<Tensor(const std::string&)>& make_input) {
  const std::string name = fresh_name("shared");
  const Tensor input = make_input(name);
  const Tensor stored =
      apply(ops::state(), {}, {{"type", input.type()}, {"anonymous", true}}, "shared");
  anonymous_.emplace(stored.node(), name);
  initialize(input, named_state(name, input.type()));
  return stored;
}

std::vector<std::string> StateTable::take_unused() {
  std::vector<std::string> names;
  std::erase_if(anonymous_, [&](const auto& entry) {
    if (!entry.first.expired()) return false;
    initialized_.erase(names.emplace_back(entry.second));
    return true;
  });
  return names;
}

}  // namespace mpc
