#include "mpc/session/inspect/explain_graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "mpc/engine/handshake.h"
#include "mpc/engine/inputs.h"
#include "mpc/graph/op_def.h"
#include "mpc/graph/source.h"
#include "mpc/planner/planner.h"
#include "mpc/planner/schedule.h"
#include "mpc/protocols/semi_honest/semi_honest_suite.h"

namespace mpc {
namespace {

using Forecast = Explanation::Forecast;
using Opening = Explanation::Opening;

// The shares of the graph's inputs, or of its states.
std::int64_t kept_memory(const Graph& graph, Source source) {
  std::set<std::string> seen;
  std::int64_t bytes = 0;
  for (const Tensor& tensor : graph.nodes()) {
    if (tensor.node()->op->source != source || !tensor.type().secret) continue;
    if (seen.insert(tensor.name()).second) {
      bytes += memory_for(storage_of(tensor.type()));
    }
  }
  return bytes;
}

// Measured, for a node or a step, with the copies that parsing and planning make.
constexpr std::int64_t record_memory = 768;

std::int64_t graph_memory(const Graph& graph) {
  std::int64_t bytes = record_memory * std::ssize(graph.nodes());
  for (const Tensor& tensor : graph.nodes()) {
    for (const auto& [key, attribute] : tensor.node()->attributes) {
      if (const auto* values = std::get_if<Array>(&attribute)) bytes += 8 * values->size();
    }
  }
  return bytes;
}

// What a run has before its first step: the handshake, the graph, the shares kept, and a frame for
// each peer.
Forecast baseline(const Graph& graph) {
  Forecast forecast{.rounds = handshake_rounds,
                    .peak_memory = graph_memory(graph) + kept_memory(graph, Source::input) +
                                   kept_memory(graph, Source::state) +
                                   2 * static_cast<std::int64_t>(max_frame_bytes)};
  for (const Party party : all_parties) {
    forecast.bytes += handshake_bytes(Inputs(party).notice(graph).size());
  }
  return forecast;
}

Forecast forecast_of(const Forecast& base, const Plan& plan, const Schedule& schedule) {
  return {base.rounds + schedule.whole.rounds, base.bytes + schedule.whole.bytes,
          base.peak_memory + record_memory * std::ssize(plan.steps) + peak_memory(plan, schedule) +
              link_memory(schedule)};
}

Explanation::Mode mode_of(const Safety& safety) {
  if (safety.guarded) return Explanation::Mode::guarded;
  return safety.wide ? Explanation::Mode::wide : Explanation::Mode::proven;
}

std::vector<Explanation::Op> ops_of(const Graph& graph, const Plan& plan,
                                    const Schedule& schedule) {
  std::vector<Explanation::Op> ops;
  for (const Tensor& tensor : graph.nodes()) {
    const Safety& safety = plan.safety[ops.size()];
    ops.push_back({tensor.node()->describe(), tensor.type(), mode_of(safety), safety.checked});
  }
  std::set<std::pair<std::size_t, std::int64_t>> counted;  // Each op's rounds.
  for (Slot slot = 0; slot < plan.steps.size(); ++slot) {
    const std::optional<std::size_t> node = plan.steps[slot].node;
    if (!node) continue;
    const Schedule::Entry& entry = schedule.steps[slot];
    ops[*node].bytes += entry.cost.bytes;
    for (std::int64_t round = entry.start; round < entry.end(); ++round) {
      if (counted.emplace(*node, round).second) ++ops[*node].rounds;
    }
  }
  return ops;
}

// Inputs are shared side by side, before the plan's first step.
void explain_inputs(const Graph& graph, const Forecast& base, Explanation& explanation) {
  Plan plan{};
  for (const Tensor& input : graph.inputs()) {
    const std::optional<Party> owner = owner_of(*input.node());
    explanation.inputs.push_back({.name = input.name(), .type = input.type(), .owner = owner});
    if (!owner) continue;
    const Storage shares = storage_of(input.type());
    plan.steps.push_back(
        {.name = "encode",
         .result = {.size = shares.size, .form = Form::opened, .precise = shares.precise}});
    plan.steps.push_back(semi_honest_suite().input(plan.steps.size() - 1, *owner, shares));
    plan.steps.back().name += fmt::format(" from {}", owner->number());
  }
  // An owner waits for nobody, so all that it sends may be in flight.
  const Schedule schedule = schedule_of(plan, graph.limits(), GraphLimits::none);
  Slot sharing = 1;
  for (Explanation::Input& listed : explanation.inputs) {
    if (listed.owner) listed.bytes = schedule.steps[std::exchange(sharing, sharing + 2)].cost.bytes;
  }
  const std::int64_t peak = base.peak_memory - kept_memory(graph, Source::input) +
                            peak_memory(plan, schedule) + link_memory(schedule);
  explanation.sharing = {schedule.whole.rounds, schedule.whole.bytes,
                         std::max<std::int64_t>(peak - explanation.fast.peak_memory, 0)};
}

}  // namespace

std::vector<Opening> openings_of(const Program& program, bool guarded, bool has_verdict,
                                 bool sorts) {
  std::vector<Opening> openings;
  for (const Output& output : program.outputs()) {
    openings.push_back({Opening::What::output, output.name, output.to});
  }
  const std::vector<Party> everyone(all_parties.begin(), all_parties.end());
  if (guarded) {
    openings.push_back({Opening::What::guard_flag, guard_opening, everyone});
  }
  // A trip repeats the run under the exact plan, so guards bring checks with them.
  if (has_verdict) {
    openings.push_back({Opening::What::failed_check, check_opening, everyone});
  }
  if (sorts) openings.push_back({Opening::What::shuffled_order, sort_opening, everyone});
  return openings;
}

Explanation explain(const Graph& graph, std::size_t in_flight) {
  const Forecast base = baseline(graph);
  const Plan fast = make_plan(graph, semi_honest_suite(), Strategy::fast);
  const Schedule schedule = schedule_of(fast, graph.limits(), in_flight);

  Explanation explanation{.program = graph.program().name(),
                          .ops = ops_of(graph, fast, schedule),
                          .openings = openings_of(graph.program(), fast.guarded,
                                                  fast.verdict.has_value(), fast.sorts()),
                          .fast = forecast_of(base, fast, schedule),
                          .sorts = fast.sorts()};
  explain_inputs(graph, base, explanation);
  for (std::size_t i = 0; i < fast.errors.size(); ++i) {
    const Output& output = graph.program().outputs()[i];
    if (is_precise(output.value.type().fraction_bits))
      explanation.accuracies.push_back({output.name, fast.errors[i]});
  }
  if (fast.guarded) {
    const Plan plan = make_plan(graph, semi_honest_suite(), Strategy::exact);
    const Forecast exact = forecast_of(base, plan, schedule_of(plan, graph.limits(), in_flight));
    explanation.exact = exact;
    explanation.tripped = {base.rounds + schedule.until_verdict.rounds + exact.rounds,
                           base.bytes + schedule.until_verdict.bytes + exact.bytes,
                           std::max(explanation.fast.peak_memory, exact.peak_memory)};
  }
  return explanation;
}

CostForecast forecast_of(const Graph& graph, std::size_t in_flight) {
  const Explanation whole = explain(graph, in_flight);
  const auto is_verdict = [](const Opening& opening) {
    return opening.what == Opening::What::failed_check;
  };
  const std::int64_t peak = whole.tripped.value_or(whole.fast).peak_memory;
  return {std::ranges::any_of(whole.openings, is_verdict), whole.sorts, whole.fast,
          peak - kept_memory(graph, Source::input) - kept_memory(graph, Source::state)};
}

}  // namespace mpc
