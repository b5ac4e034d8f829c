#include "mpc/runtime/state_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>

#include "mpc/graph/source.h"
#include "mpc/graph/walk.h"
#include "mpc/ops/builtin.h"
#include "mpc/passes/pipeline.h"
#include "tercet/error.h"

namespace mpc {
namespace {

constexpr std::string_view rows_prefix = "batch/rows#";

// Each batch has a node of its own under one name, whose value is that of the latest.
void refuse_mixed_batches(const Program& program) {
  std::set<std::string> seen;
  for (const Tensor& tensor : topological_order(roots_of(program))) {
    if (tensor.node()->op->source != Source::input || !tensor.name().starts_with(rows_prefix) ||
        seen.insert(tensor.name()).second) {
      continue;
    }
    throw InputError(fmt::format(
        "program '{}' uses tensors of two batches, but only the latest batch has its rows: run or "
        "reveal inside the loop, and keep a running total in an mpc::state",
        program.name()));
  }
}

}  // namespace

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

// A number is used up only by a run that succeeds, which it does at all three parties or at none.
std::string StateTable::next_name(const std::string& label) const {
  return fmt::format("{}#{}", label, names_given_ + 1);
}

// An entry keeps the anonymous states of its program alive.
void StateTable::forget_ended_programs() {
  std::erase_if(prepared_, [](const auto& entry) { return entry.first.expired(); });
}

const StateTable::Prepared& StateTable::entry_for(const Program& program) {
  forget_ended_programs();
  if (const auto found = prepared_.find(program.revision_); found != prepared_.end()) {
    return found->second;
  }
  refuse_mixed_batches(program);
  const Program optimized = Pipeline::run(program).program;
  const auto graph = std::make_shared<const Graph>(
      replace_sources(optimized, [this](const Tensor& source) { return bind(source); }));
  return prepared_.emplace(program.revision_, Prepared{optimized, graph}).first->second;
}

Tensor StateTable::bind(const Tensor& source) {
  const Node& node = *source.node();
  if (node.op->source != Source::state) return source;
  if (!is_anonymous(node) && node.inputs.empty()) return source;  // Bound already.

  if (!is_anonymous(node)) {
    if (!initialized_.contains(node.name)) {
      run_(prepare(initializer(named_state(node.name, node.type), node.inputs[0])));
      initialized_.insert(node.name);
    }
    return named_state(node.name, node.type);
  }
  if (!anonymous_.contains(source.node())) {
    if (node.inputs.empty()) {
      throw InputError("a tensor was shared in another session: share its values in this one");
    }
    prepare(Program("").reveal("", node.inputs[0]));  // The states that it starts from go first.
    initialize_anonymous(source, node.inputs[0]);
  }
  return named_state(anonymous_.at(source.node()), node.type);
}

void StateTable::initialize_anonymous(const Tensor& state, const Tensor& value) {
  const std::string name = next_name(state.name());
  run_(prepare(initializer(named_state(name, state.type()), value)));
  ++names_given_;
  anonymous_.emplace(state.node(), name);
}

Tensor StateTable::store(const std::function<Tensor(const std::string&)>& make_input) {
  const Tensor input = make_input(next_name("shared"));
  Tensor stored = apply(ops::state(), {}, {{"type", input.type()}, {"anonymous", true}}, "shared");
  initialize_anonymous(stored, input);
  return stored;
}

std::vector<Tensor> StateTable::keep(std::vector<Tensor> values) {
  std::vector<Tensor> computed;
  std::vector<Tensor> kept;
  for (Tensor& value : values) {
    if (value.node()->op->source != Source::none) continue;
    prepare(Program("").reveal("", value));  // The states that it starts from go first.
    computed.push_back(value);
    value = apply(ops::state(), {}, {{"type", value.type()}, {"anonymous", true}}, "kept");
    kept.push_back(value);
  }
  if (kept.empty()) return values;
  assign(kept, [&](const std::vector<std::string>& names) {
    Program program("initialise " + names[0]);
    for (std::size_t i = 0; i < names.size(); ++i)
      program.update(named_state(names[i], kept[i].type()), computed[i]);
    run_(prepare(program));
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

std::shared_ptr<const std::string> StateTable::name_for_rows() {
  auto free = std::ranges::find_if(rows_names_, [](const auto& name) { return name.expired(); });
  if (free == rows_names_.end()) free = rows_names_.emplace(free);
  auto name = std::make_shared<const std::string>(
      fmt::format("{}{}", rows_prefix, free - rows_names_.begin() + 1));
  *free = name;
  return name;
}

std::vector<std::string> StateTable::take_unused() {
  forget_ended_programs();
  std::vector<std::string> names;
  std::erase_if(anonymous_, [&](const auto& entry) {
    if (!entry.first.expired()) return false;
    names.push_back(entry.second);
    return true;
  });
  return names;
}

}  // namespace mpc
