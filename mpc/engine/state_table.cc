#include "mpc/engine/state_table.h"

#include <fmt/format.h>

#include "mpc/graph/source.h"
#include "mpc/graph/walk.h"
#include "mpc/ops/builtin.h"
#include "mpc/ops/random/draws.h"
#include "mpc/passes/pipeline.h"
#include "tercet/error.h"

namespace mpc {

Tensor named_state(const std::string& name, const Type& type) {
  return apply(ops::state(), {}, {{"type", type}}, name);
}

Tensor anonymous_state(const std::string& label, const Type& type) {
  return apply(ops::state(), {}, {{"type", type}, {"anonymous", true}}, label);
}

Program initializer(const Tensor& state, const Tensor& value) {
  return Program("initialise " + state.name()).update(state, value);
}

void require_state_type(const Tensor& tensor, const Type& held) {
  if (tensor.node()->op->source != Source::state || held == tensor.type()) return;
  throw InputError(fmt::format("state '{}' is a {} in this session, not a {}: rename one of them",
                               tensor.name(), to_string(held), to_string(tensor.type())));
}

// A number is used up only by a run that succeeds, which it does at all three parties or at none.
std::string StateTable::next_name(const std::string& label) const {
  return fmt::format("{}#{}", label, names_given_ + 1);
}

// An entry keeps the anonymous states of its program alive.
void StateTable::forget_ended_programs() {
  std::erase_if(prepared_, [](const auto& entry) { return entry.first.expired(); });
}

void StateTable::require_batches(const Program& program, const std::vector<Tensor>& rows,
                                 Occasion occasion) const {
  for (const Tensor& each : rows) {
    occasion == Occasion::run ? batch_rows_.require_served(each, program)
                              : batch_rows_.require_held(each);
  }
}

std::shared_ptr<const Graph> StateTable::prepare(const Program& program, Occasion occasion) try {
  forget_ended_programs();
  if (const auto found = prepared_.find(program.revision_); found != prepared_.end()) {
    require_batches(program, found->second.batch_rows, occasion);
    return found->second.graph;
  }
  const std::vector<Tensor> nodes = topological_order(roots_of(program));
  const std::vector<Tensor> rows = BatchRows::among(nodes, program);
  require_batches(program, rows, occasion);
  const Program optimized = supplied_.feed(Pipeline::run(program).program, nodes);
  // The states' own runs go first, since what is noted of the draws stands or falls with this one.
  for (const Tensor& tensor : topological_order(roots_of(optimized))) bind(tensor);
  draws_.note_uses(program, nodes, occasion);
  auto graph = std::make_shared<const Graph>(replace_sources(optimized, [&](const Tensor& source) {
    return is_unbound_draw(*source.node()) ? draws_.bind(source, occasion) : bind(source);
  }));
  prepared_.emplace(program.revision_, Prepared{optimized, graph, rows});
  return graph;
} catch (...) {
  conclude(false);
  throw;
}

void StateTable::conclude(bool succeeded) {
  if (succeeded) {
    draws_.commit();
  } else if (draws_.roll_back()) {
    prepared_.clear();
  }
}

void StateTable::initialize_sources_of(const Tensor& value) {
  const Program optimized = Pipeline::run(Program("").reveal("", value)).program;
  for (const Tensor& tensor : topological_order(roots_of(optimized))) bind(tensor);
}

Tensor StateTable::bind(const Tensor& source) {
  const Node& node = *source.node();
  if (node.op->source != Source::state) return source;
  if (!is_anonymous(node) && node.inputs.empty()) return source;  // Bound already.

  if (!is_anonymous(node)) {
    if (!initialized_.contains(node.name)) {
      run_(prepare(initializer(named_state(node.name, node.type), node.inputs[0]),
                   Occasion::values));
      initialized_.insert(node.name);
    }
    return named_state(node.name, node.type);
  }
  if (!anonymous_.contains(source.node())) {
    if (node.inputs.empty()) {
      throw InputError("a tensor was shared in another session: share its values in this one");
    }
    initialize_sources_of(node.inputs[0]);  // They take their numbers first.
    initialize_anonymous(source, node.inputs[0]);
  }
  return named_state(anonymous_.at(source.node()), node.type);
}

void StateTable::initialize_anonymous(const Tensor& state, const Tensor& value) {
  const std::string name = next_name(state.name());
  run_(prepare(initializer(named_state(name, state.type()), value), Occasion::values));
  ++names_given_;
  anonymous_.emplace(state.node(), name);
}

Tensor StateTable::store(const std::function<Tensor(const std::string&)>& make_input) {
  const Tensor input = make_input(next_name("shared"));
  Tensor stored =
      with_ancestral_bits(anonymous_state("shared", input.type()), input.node()->ancestral_bits);
  initialize_anonymous(stored, input);
  return stored;
}

std::vector<Tensor> StateTable::keep(std::vector<Tensor> values) {
  std::vector<Tensor> computed;
  std::vector<Tensor> kept;
  for (Tensor& value : values) {
    if (value.node()->op->source != Source::none) continue;
    initialize_sources_of(value);  // They take their numbers first.
    computed.push_back(value);
    value = anonymous_state("kept", value.type());
    kept.push_back(value);
  }
  if (kept.empty()) return values;
  assign(kept, [&](const std::vector<std::string>& names) {
    Program program("initialise " + names[0]);
    for (std::size_t i = 0; i < names.size(); ++i)
      program.update(named_state(names[i], kept[i].type()), computed[i]);
    run_(prepare(program, Occasion::values));
  });
  return values;
}

void StateTable::assign(const std::vector<Tensor>& states,
                        const std::function<void(const std::vector<std::string>&)>& set) {
  WeakMap<Node, std::string> added;
  std::vector<std::string> names;
  for (const Tensor& state : states) {
    if (!is_anonymous(*state.node())) {
      names.push_back(state.name());
    } else if (const auto found = anonymous_.find(state.node()); found != anonymous_.end()) {
      names.push_back(found->second);
    } else {
      const std::string name = fmt::format("{}#{}", state.name(), names_given_ + added.size() + 1);
      names.push_back(added.emplace(state.node(), name).first->second);
    }
  }
  set(names);
  names_given_ += added.size();
  anonymous_.merge(added);
  for (const Tensor& state : states) {
    if (!is_anonymous(*state.node())) initialized_.insert(state.name());
  }
}

std::vector<std::string> StateTable::take_unused() {
  forget_ended_programs();
  std::vector<std::string> names = supplied_.take_unused();
  std::erase_if(anonymous_, [&](const auto& entry) {
    if (!entry.first.expired()) return false;
    names.push_back(entry.second);
    return true;
  });
  return names;
}

}  // namespace mpc
