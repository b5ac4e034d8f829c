#include "federated/stages/forms.h"

#include <fmt/format.h>

#include <algorithm>

#include "mpc/engine/state_table.h"
#include "mpc/graph/walk.h"
#include "mpc/ops/builtin.h"
#include "mpc/planner/planner.h"
#include "mpc/protocols/semi_honest/semi_honest_suite.h"
#include "tercet/compare.h"
#include "tercet/error.h"

namespace mpc::federated {
namespace {

constexpr std::int64_t words_of_a_batch = 1 << 16;
constexpr std::int64_t largest_batch = 512;

const RevealOptions to_everyone{.to = {0, 1, 2}};

Tensor zeros_like(const Type& type) {
  return broadcast_to(type.kind == Kind::real ? constant(0.0) : constant(0), type.shape);
}

// A state that is written before it is read.
Tensor scratch_state(const std::string& label, const Type& type) {
  const double start = std::clamp(0.0, type.bounds.low(), type.bounds.high());
  const Tensor initial =
      type.kind == Kind::real ? constant(start) : constant(static_cast<std::int64_t>(start));
  return apply(ops::state(), {broadcast_to(initial, type.shape)},
               {{"type", type}, {"anonymous", true}}, label);
}

std::vector<Tensor> input_of_each_party(const std::string& prefix, const Shape& shape) {
  std::vector<Tensor> inputs;
  inputs.reserve(all_parties.size());
  for (const Party party : all_parties) {
    inputs.push_back(input(prefix + std::to_string(party.number()), shape,
                           {.owner = party, .kind = Kind::integer}));
  }
  return inputs;
}

Tensor modular_sum(const std::vector<Tensor>& parts) {
  return wrapping(parts[0]) + wrapping(parts[1]) + wrapping(parts[2]);
}

// Each aggregate's part of some words, along their last axis.
std::vector<Tensor> by_aggregate(const Stages& stages, const Tensor& words) {
  std::vector<Tensor> parts;
  std::int64_t start = 0;
  for (const Aggregate& aggregate : stages.aggregates) {
    parts.push_back(slice(words, {.axis = -1, .start = start, .stop = start + aggregate.size()}));
    start += aggregate.size();
  }
  return parts;
}

Tensor validity_of(const Stages& stages, const Tensor& rows) {
  std::vector<Tensor> faults = by_aggregate(stages, rows);
  for (std::size_t i = 0; i < faults.size(); ++i)
    faults[i] = stages.aggregates[i].faults(faults[i], stages.rho > 0);
  return sum(faults) == 0;
}

std::vector<Update> reporting(const Stages& stages, const StateDict& aggregates,
                              const Tensor& totals) {
  std::vector<Update> updates;
  for (const Tensor& total : by_aggregate(stages, totals)) {
    const std::size_t i = updates.size();
    updates.push_back(
        {aggregates.at(aggregate_prefix + std::to_string(i)),
         stages.aggregates[i].decode(total, stages.total_words(i), stages.max_contributors)});
  }
  return updates;
}

void require_proven(const Graph& graph) {
  const Plan plan = make_plan(graph, semi_honest_suite(), Strategy::fast);
  if (!plan.verdict) return;
  const auto unproven = std::ranges::find_if(
      plan.safety, [](const Safety& safety) { return safety.guarded || safety.checked; });
  const Tensor& op =
      graph.nodes().at(unproven == plan.safety.end() ? 0 : unproven - plan.safety.begin());
  throw InputError(fmt::format(
      "in '{}', bounds do not prove that {} is in range, and contributors could probe a range "
      "check or make it fail; clip its operands, or give a state .bounds",
      graph.program().name(), op.node()->describe()));
}

}  // namespace

Forms forms_of(const Stages& stages) {
  const std::int64_t width = stages.width();
  const std::int64_t batch = std::clamp<std::int64_t>(
      words_of_a_batch / width, 1, std::min(largest_batch, stages.max_contributors));
  const auto stage = [&](const char* name) { return Program(stages.name + "/" + name); };

  const Tensor totals =
      scratch_state("totals", {.shape = {width}, .kind = Kind::integer, .wraps = true});
  StateDict aggregates;
  for (std::size_t i = 0; i < stages.aggregates.size(); ++i) {
    aggregates.emplace(aggregate_prefix + std::to_string(i),
                       scratch_state("aggregate", stages.total_type(i)));
  }
  const std::vector<Tensor> uploads = input_of_each_party("uploads/", {batch, width});
  const std::vector<Tensor> partials = input_of_each_party("partial/", {width});
  const Tensor rows = modular_sum(uploads);
  const Tensor valid = validity_of(stages, rows);
  const Tensor accumulated = totals + matmul(to_integer(valid), rows);
  const Tensor count = stand_in(count_name, count_type(stages.max_contributors));
  Program update = replace_sources(stages.update, [&](const Tensor& source) {
    const bool is_total = source.node()->op->source == Source::input && source.type().secret;
    return is_total ? aggregates.at(source.name()) : source;
  });
  update.reveal(count_name, count, to_everyone);

  Program server_prepare = stage("server_prepare").update(totals, zeros_like(totals.type()));
  Program broadcast = stage("server_to_client_broadcast");
  for (const auto& [name, value, to] : stages.prepare.outputs()) {
    const Tensor kept = scratch_state("broadcast", value.type());
    server_prepare.update(kept, value);
    broadcast.reveal(name, kept, to_everyone);
  }
  return {batch,
          uploads,
          partials,
          count,
          {.prepare = stages.prepare,
           .work = stages.work,
           .zero = stage("zero").update(totals, zeros_like(totals.type())),
           .accumulate = stage("accumulate")
                             .update(totals, accumulated)
                             .reveal(validity_name, valid, to_everyone),
           .merge = stage("merge").update(totals, totals + modular_sum(partials)),
           .report = stage("report").update(reporting(stages, aggregates, totals)),
           .update = update},
          {.server_prepare = server_prepare,
           .server_to_client_broadcast = broadcast,
           .client_work = stages.work,
           .client_to_server_aggregation =
               stage("client_to_server_aggregation")
                   .update(totals, accumulated)
                   .update(reporting(stages, aggregates, accumulated + modular_sum(partials)))
                   .reveal(validity_name, valid, to_everyone),
           .server_result = update}};
}

// A session that runs nothing binds the states as a real one would.
std::vector<Graph> proven_graphs(const Stages& stages) {
  StateTable states([](const std::shared_ptr<const Graph>&) {});
  const MapReduceForm form = forms_of(stages).map_reduce;
  std::vector<Graph> graphs;
  for (const Program* program : {&stages.initialize, &form.prepare, &form.zero, &form.accumulate,
                                 &form.merge, &form.report, &form.update}) {
    require_proven(graphs.emplace_back(graph_of(states.prepare(*program)->program())));
  }
  return graphs;
}

}  // namespace mpc::federated
