#include "tercet/program.h"

#include <fmt/format.h>

#include <algorithm>

#include "mpc/graph/intervals.h"
#include "mpc/graph/op_def.h"
#include "mpc/graph/source.h"
#include "tercet/error.h"

namespace mpc {

Program& Program::update(const Tensor& state, const Tensor& value) {
  const Node& target = *state.node();
  const std::string context =
      fmt::format("program '{}' cannot update {}", name(), target.describe());
  // A state without an initial value is either the result of `share`, or has been given its name by
  // a session, which has already checked it.
  if (target.op->source != Source::state || (is_anonymous(target) && target.inputs.empty())) {
    throw InputError(context + ": only a tensor made by mpc::state can be updated");
  }
  if (value.shape() != state.shape()) {
    throw ShapeError(fmt::format("{} of shape {} with a value of shape {}", context,
                                 to_string(state.shape()), to_string(value.shape())));
  }
  if (state.type().kind != Kind::real && value.type().kind == Kind::real) {
    throw InputError(context + ": it holds integers, and the value is real");
  }
  if (!state.type().secret && value.type().secret) {
    throw InputError(context + ": it is public, and the value is secret");
  }
  if (!can_store(state.type(), value.type())) {
    const Bounds held = held_bounds(value.type());
    throw InputError(fmt::format(
        "{}: the value may lie outside its bounds, being anywhere in [{}, {}] once rounded",
        context, held.low(), held.high()));
  }
  for (const Update& earlier : updates()) {
    if (same_variable(*earlier.state.node(), target)) throw InputError(context + " twice");
  }
  updates_.push_back({state, value});
  revision_ = std::make_shared<char>();
  return *this;
}

Program& Program::update(const std::vector<Update>& updates) {
  Program all = *this;
  for (const Update& each : updates) all.update(each.state, each.value);
  return *this = all;
}

Program& Program::reveal(const std::string& name, const Tensor& value,
                         const RevealOptions& options) {
  if (std::ranges::count(outputs(), name, &Output::name) > 0) {
    throw InputError(
        fmt::format("program '{}' already reveals '{}': choose another name", name_, name));
  }
  std::vector<Party> to;
  for (const Party party : all_parties) {
    if (std::ranges::count(options.to, party) > 0) to.push_back(party);
  }
  outputs_.push_back({name, value, to});
  revision_ = std::make_shared<char>();
  return *this;
}

}  // namespace mpc
