#include "mpc/runtime/planner.h"

#include <algorithm>
#include <utility>

#include "mpc/graph/intervals.h"
#include "mpc/graph/op_def.h"
#include "mpc/graph/walk.h"
#include "mpc/runtime/arithmetic.h"
#include "mpc/runtime/local_steps.h"
#include "mpc/runtime/protocol_steps.h"

namespace mpc {
namespace {

// For each node, how many operands, updates and outputs it is.
std::vector<int> count_uses(const Graph& graph) {
  std::vector<int> uses(graph.nodes().size());
  for (const Tensor& tensor : graph.nodes()) {
    for (const Tensor& input : tensor.node()->inputs) ++uses[graph.index(input)];
  }
  for (const Tensor& root : roots_of(graph.program())) ++uses[graph.index(root)];
  return uses;
}

Wire lower(Wires& wires, const Tensor& tensor, const std::vector<Wire>& operands) {
  const Node& node = *tensor.node();
  const Type& type = node.type;
  wires.begin(node);
  const WireInfo info{.size = static_cast<std::size_t>(type.shape.size()),
                      .form = type.secret ? Form::replicated : Form::clear,
                      .kind = type.kind,
                      .scale = type.fraction_bits,
                      .fraction_bits = type.fraction_bits,
                      .bounds = held_bounds(type)};
  if (node.op->source != Source::none) {
    return wires.define(info, Step{.name = "load", .source = tensor, .is_public = !type.secret});
  }
  if (type.secret) {
    Arithmetic arithmetic(wires);
    return node.op->lower(arithmetic, node, operands);
  }
  std::vector<Slot> slots;
  slots.reserve(operands.size());
  for (const Wire operand : operands) slots.push_back(wires[operand].slot);
  return wires.define(info, steps::evaluate(tensor, slots));
}

Slot open(Wires& wires, Wire value, const Output& output) {
  const Slot slot = wires[wires.settle(value)].slot;
  if (!output.value.type().secret) return slot;
  return wires.add_step(output.to.empty() ? steps::reveal_to_caller(slot)
                                          : steps::reveal(slot, output.to));
}

// Drops the steps that no result needs, such as public tensors that lowering replaced by a number.
void prune(Plan& plan) {
  std::vector<bool> needed(plan.steps.size());
  for (const Slot slot : plan.updates) needed[slot] = true;
  for (const Slot slot : plan.outputs) needed[slot] = true;
  for (Slot slot = plan.steps.size(); slot-- > 0;) {
    if (!needed[slot]) continue;
    for (const Slot input : plan.steps[slot].inputs) needed[input] = true;
  }

  std::vector<Slot> moved(plan.steps.size());
  const auto renumber = [&](std::vector<Slot>& slots) {
    for (Slot& slot : slots) slot = moved[slot];
  };
  std::vector<Step> kept;
  for (Slot slot = 0; slot < plan.steps.size(); ++slot) {
    if (!needed[slot]) continue;
    moved[slot] = kept.size();
    renumber(kept.emplace_back(std::move(plan.steps[slot])).inputs);
  }
  plan.steps = std::move(kept);
  renumber(plan.updates);
  renumber(plan.outputs);
}

Digest digest_of(const Graph& graph, const Plan& plan) {
  Hasher hasher("tercet.v1 plan");
  hasher.bytes(graph.digest());
  for (const Step& step : plan.steps) {
    hasher.text(step.name).integers(Ints(step.inputs.begin(), step.inputs.end()));
  }
  return hasher.finish();
}

}  // namespace

Plan make_plan(const Graph& graph) {
  const std::vector<int> uses = count_uses(graph);
  Wires wires;
  std::vector<Wire> lowered;
  const auto wire_of = [&](const Tensor& tensor) { return lowered[graph.index(tensor)]; };
  for (const Tensor& tensor : graph.nodes()) {
    std::vector<Wire> operands;
    for (const Tensor& input : tensor.node()->inputs) operands.push_back(wire_of(input));
    const Wire wire = lower(wires, tensor, operands);
    if (uses[lowered.size()] > 1) wires[wire].fans_out = true;
    lowered.push_back(wire);
  }

  Plan plan;
  for (const Update& update : graph.program().updates()) {
    wires.begin(*update.state.node());
    plan.updates.push_back(wires[wires.convert(wire_of(update.value), update.state.type())].slot);
  }
  for (const Output& output : graph.program().outputs()) {
    plan.outputs.push_back(open(wires, wire_of(output.value), output));
  }
  plan.steps = wires.take_steps();
  prune(plan);
  plan.digest = digest_of(graph, plan);
  return plan;
}

}  // namespace mpc
