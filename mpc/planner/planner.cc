#include "mpc/planner/planner.h"

#include <algorithm>
#include <utility>

#include "mpc/core/encoding.h"
#include "mpc/graph/intervals.h"
#include "mpc/graph/op_def.h"
#include "mpc/graph/walk.h"
#include "mpc/ops/random/draws.h"
#include "mpc/planner/cost_estimator.h"
#include "mpc/planner/fusion.h"
#include "mpc/planner/local_steps.h"
#include "mpc/planner/lowerer.h"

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

class Planner {
 public:
  Planner(const Graph& graph, const ProtocolSuite& suite, Strategy strategy)
      : graph_(graph), suite_(suite), wires_(graph), checks_(suite, wires_, strategy) {}

  Plan plan() {
    const std::vector<int> uses = count_uses(graph_);
    for (const Tensor& tensor : graph_.nodes()) {
      const Wires::Serving serving(wires_, lowered_.size());
      const Wire wire = lower(tensor);
      if (uses[lowered_.size()] > 1) wires_[wire].fans_out = true;
      lowered_.push_back(wire);
    }
    std::vector<Slot> updates;
    std::vector<Slot> outputs;
    for (const Update& update : graph_.program().updates()) updates.push_back(store(update));
    for (const Output& output : graph_.program().outputs()) outputs.push_back(open(output));
    Plan plan = checks_.finish();
    plan.updates = std::move(updates);
    plan.outputs = std::move(outputs);
    return plan;
  }

 private:
  Wire wire_of(const Tensor& tensor) const { return lowered_[graph_.index(tensor)]; }

  Wire lower(const Tensor& tensor) {
    const Node& node = *tensor.node();
    const Type& type = node.type;
    std::vector<Wire> operands;
    for (const Tensor& input : node.inputs) {
      const Type& given = input.type();
      const bool stops_wrapping =
          given.secret && given.wraps && (!type.wraps || given.kind != type.kind);
      operands.push_back(stops_wrapping ? lowerer_.settle(wire_of(input), given.fraction_bits)
                                        : wire_of(input));
    }
    if (node.op->source == Source::hidden_ranks) {
      return lowerer_.random_ranks(type.shape.size(), draw_of(node) != 0);
    }
    if (type.secret && node.op->source == Source::none)
      return with_type(node.op->lower(lowerer_, node, operands), type);

    const Bounds held = held_bounds(type);
    const WireInfo info{
        .size = static_cast<std::size_t>(type.shape.size()),
        .form = type.secret ? Form::replicated : Form::clear,
        .scale = type.fraction_bits,
        .fraction_bits = type.fraction_bits,
        .bounds = type.secret ? clamped(held, representable(type.fraction_bits)) : held,
        .fractional = !type.secret && type.kind == Kind::real,
        .wraps = type.wraps};
    if (node.op->source != Source::none) {
      return wires_.define(
          info,
          {.name = "load", .loads = true, .phase = type.secret ? Phase::secret : Phase::clear});
    }
    std::vector<Slot> slots;
    slots.reserve(operands.size());
    for (const Wire operand : operands) slots.push_back(wires_[operand].slot);
    return wires_.define(info, steps::evaluate(tensor, slots));
  }

  // What a lowering returned, with the node's fraction bits and with what its interval adds.
  Wire with_type(Wire wire, const Type& type) {
    if (!wires_[wire].secret()) wire = lowerer_.settle(wire, type.fraction_bits);
    if (wires_[wire].fraction_bits != type.fraction_bits)
      wire = lowerer_.scale(wire, 1, 1, type.fraction_bits);
    if (wires_[wire].wraps != type.wraps) {
      WireInfo info = wires_[forms_.settle(wire)];
      info.wraps = type.wraps;
      wire = wires_.define(info);
    }
    WireInfo& info = wires_[wire];
    info.bounds = clamped(held_bounds(type), info.bounds);
    return wire;
  }

  Slot store(const Update& update) {
    if (!update.state.type().secret) return wires_[wire_of(update.value)].slot;
    const Wires::Serving serving(wires_, graph_.index(update.state));
    return wires_[lowerer_.settle(wire_of(update.value), update.state.type().fraction_bits)].slot;
  }

  Slot open(const Output& output) {
    const Wires::Serving serving(wires_, graph_.index(output.value));
    const WireInfo& value = wires_[forms_.settle(wire_of(output.value))];
    if (!value.secret()) return value.slot;
    Step step = output.to.empty() ? steps::reveal_to_caller(value.slot)
                                  : suite_.open(value.slot, output.to);
    step.phase = Phase::opening;
    return wires_.emit(
        std::move(step),
        {.size = value.size, .form = output.to.empty() ? Form::replicated : Form::opened});
  }

  const Graph& graph_;
  const ProtocolSuite& suite_;
  Wires wires_;
  Checks checks_;
  Forms forms_{suite_, wires_, checks_};
  Lowerer lowerer_{suite_, wires_, checks_, forms_};
  std::vector<Wire> lowered_;
};

// Keeps the steps that some result needs, each after its inputs. That order follows from the plan's
// structure, and not from the order in which a compiler evaluated the operands of a lowering.
void sort_steps(Plan& plan) {
  std::vector<std::optional<Slot>> moved(plan.steps.size());
  std::vector<Step> kept;
  kept.reserve(plan.steps.size());
  const auto keep = [&](Slot& root) {
    std::vector<std::pair<Slot, std::size_t>> stack{{root, 0}};
    while (!stack.empty()) {
      const auto [slot, next] = stack.back();
      Step& step = plan.steps[slot];
      if (!moved[slot] && next < step.inputs.size()) {
        ++stack.back().second;
        stack.emplace_back(step.inputs[next], 0);
        continue;
      }
      stack.pop_back();
      if (moved[slot]) continue;
      for (Slot& input : step.inputs) input = moved[input].value();
      moved[slot] = kept.size();
      kept.push_back(std::move(step));
    }
    root = moved[root].value();
  };
  for (Slot& slot : plan.updates) keep(slot);
  for (Slot& slot : plan.outputs) keep(slot);
  if (plan.verdict) keep(*plan.verdict);
  plan.steps = std::move(kept);
}

Digest digest_of(const Graph& graph, const Plan& plan) {
  Hasher hasher("tercet.v1 plan");
  hasher.bytes(graph.digest());
  const auto add = [&](const Step& step) {
    hasher.text(step.name).integers(Ints(step.inputs.begin(), step.inputs.end()));
  };
  for (const Step& step : plan.steps) {
    add(step);
    if (step.prelude) std::ranges::for_each(step.prelude->steps, add);
  }
  return hasher.finish();
}

}  // namespace

Plan make_plan(const Graph& graph, const ProtocolSuite& suite, Strategy strategy) {
  Plan plan = Planner(graph, suite, strategy).plan();
  sort_steps(plan);
  if (fuse_steps(plan)) sort_steps(plan);
  CostEstimator estimator(plan, graph.limits().estimated);
  for (Step& step : plan.steps) step.element_bytes = estimator.element_bytes(step);
  plan.digest = digest_of(graph, plan);
  return plan;
}

}  // namespace mpc
