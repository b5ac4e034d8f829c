#include "mpc/planner/planner.h"

#include <algorithm>
#include <utility>

#include "mpc/core/encoding.h"
#include "mpc/graph/intervals.h"
#include "mpc/graph/op_def.h"
#include "mpc/graph/walk.h"
#include "mpc/ops/precise/fallback.h"
#include "mpc/ops/random/draws.h"
#include "mpc/planner/cost_estimator.h"
#include "mpc/planner/fusion.h"
#include "mpc/planner/local_steps.h"
#include "mpc/planner/precise/accuracy.h"

namespace mpc {
namespace {

// For each node, how many updates, outputs and operands that this plan reads it is.
std::vector<int> count_uses(const Graph& graph, bool fast) {
  std::vector<int> uses(graph.nodes().size());
  for (const Tensor& root : roots_of(graph.program())) ++uses[graph.index(root)];
  for (std::size_t position = uses.size(); position-- > 0;) {
    const Node& node = *graph.nodes()[position].node();
    for (std::size_t i = 0; uses[position] > 0 && i < node.inputs.size(); ++i) {
      if (reads_operand(node, i, fast)) ++uses[graph.index(node.inputs[i])];
    }
  }
  return uses;
}

class Planner {
 public:
  Planner(const Graph& graph, const ProtocolSuite& suite, Strategy strategy)
      : graph_(graph), suite_(suite), wires_(graph), checks_(suite, wires_, strategy) {}

  Plan plan() {
    const std::vector<int> uses = count_uses(graph_, checks_.is_fast());
    for (const Tensor& tensor : graph_.nodes()) {
      const Wires::Serving serving(wires_, lowered_.size());
      if (uses[lowered_.size()] == 0) {
        lowered_.push_back(lowerer_.number(0, tensor.shape().size()));
        accuracy_.skip(lowered_.back());
        continue;
      }
      const Lowered node = lower(tensor, operands_of(*tensor.node()));
      if (uses[lowered_.size()] > 1) wires_[node.value].fans_out = true;
      lowered_.push_back(node.value);
      accuracy_.add(node);
    }
    std::vector<Slot> updates;
    std::vector<Slot> outputs;
    for (const Update& update : graph_.program().updates()) updates.push_back(store(update));
    for (const Output& output : graph_.program().outputs()) outputs.push_back(open(output));
    accuracy_.finish([&](std::size_t node, std::span<const Wire> operands) {
      return lower(graph_.nodes()[node], operands).value;
    });
    Plan plan = checks_.finish();
    for (const Output& output : graph_.program().outputs())
      plan.errors.push_back(accuracy_.proven_error(output.value));
    plan.updates = std::move(updates);
    plan.outputs = std::move(outputs);
    return plan;
  }

 private:
  Wire wire_of(const Tensor& tensor) const { return lowered_[graph_.index(tensor)]; }

  std::vector<Wire> operands_of(const Node& node) {
    const Type& type = node.type;
    std::vector<Wire> operands;
    for (const Tensor& input : node.inputs) {
      const Type& given = input.type();
      const bool stops_wrapping =
          given.secret && given.wraps && (!type.wraps || given.kind != type.kind);
      operands.push_back(stops_wrapping ? lowerer_.settle(wire_of(input), given.fraction_bits)
                                        : wire_of(input));
    }
    return operands;
  }

  Lowered lower(const Tensor& tensor, std::span<const Wire> operands) {
    const Node& node = *tensor.node();
    if (!node.type.secret || node.op->source != Source::none)
      return {load_or_evaluate(tensor, operands)};
    Lowered lowered = lower_secret(lowerer_, node, operands);
    lowered.value = with_type(lowered.value, node.type);
    return lowered;
  }

  Wire load_or_evaluate(const Tensor& tensor, std::span<const Wire> operands) {
    const Node& node = *tensor.node();
    const Type& type = node.type;
    if (node.op->source == Source::hidden_ranks)
      return fixed_.random_ranks(type.shape.size(), draw_of(node) != 0);
    const Bounds held = held_bounds(type);
    const WireInfo info{
        .size = static_cast<std::size_t>(type.shape.size()),
        .form = type.secret ? Form::replicated : Form::clear,
        .precise = is_precise(type.fraction_bits),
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
    if (wires_[wire].precise && wires_[wire].wraps) wire = lowerer_.assume(wire, {});
    if (wires_[wire].wraps != type.wraps && !wires_[wire].precise) {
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
    accuracy_.promise(update.value);
    const int bits = update.state.type().fraction_bits;
    const Wire value = lowerer_.settle(wire_of(update.value), bits);
    if (!is_precise(bits)) return wires_[value].slot;
    return lowerer_.finished(lowerer_.confine(value, largest_stored_precise));
  }

  Slot open(const Output& output) {
    const Wires::Serving serving(wires_, graph_.index(output.value));
    accuracy_.promise(output.value);
    const Wire wire = wire_of(output.value);
    const WireInfo& value = wires_[wire];
    const Slot slot = value.precise ? lowerer_.finished(wire) : wires_[forms_.settle(wire)].slot;
    if (!value.secret()) return slot;
    Step step = output.to.empty() ? steps::reveal_to_caller(slot) : suite_.open(slot, output.to);
    step.phase = Phase::opening;
    const Form form = output.to.empty() ? Form::replicated : Form::opened;
    return wires_.emit(std::move(step),
                       {.size = value.size, .form = form, .precise = value.precise});
  }

  const Graph& graph_;
  const ProtocolSuite& suite_;
  Wires wires_;
  Checks checks_;
  Forms forms_{suite_, wires_, checks_};
  Lowerer fixed_{suite_, wires_, checks_, forms_};
  PreciseLowerer lowerer_{suite_, wires_, checks_, fixed_};
  Accuracy accuracy_{graph_, wires_, checks_, lowerer_};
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
