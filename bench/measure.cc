#include "bench/measure.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <list>
#include <map>

#include "bench/peak_memory.h"
#include "bench/slow_link.h"
#include "mpc/session/local/local_session.h"
#include "tercet/error.h"
#include "tercet/ops.h"

namespace mpc::bench {
namespace {

constexpr std::size_t timed_runs = runs_of_a_trial - 1;

constexpr LinkSpeed wide_area_speed{std::chrono::milliseconds(40), 350e6};
// A little over twice what that link carries in a round trip.
constexpr std::size_t wide_area_in_flight = std::size_t{4} << 20;

const Workload& find_workload(const std::string& name) {
  std::vector<std::string_view> known;
  for (const Workload& workload : workloads()) {
    if (workload.name == name) return workload;
    known.push_back(workload.name);
  }
  throw InputError(
      fmt::format("there is no workload '{}'; choose from {}", name, fmt::join(known, ", ")));
}

double checked_error(std::string_view name, const Trial& trial, const std::vector<double>& actual) {
  double max_error = 0;
  for (std::size_t i = 0; i < trial.expected.size(); ++i) {
    const double error = std::abs(actual.at(i) - trial.expected[i]);
    if (error > trial.tolerance) {
      throw Error(fmt::format(
          "{}: element {} is {} but should be within {} of {}; please report this as a bug", name,
          i, actual[i], trial.tolerance, trial.expected[i]));
    }
    max_error = std::max(max_error, error);
  }
  return max_error;
}

}  // namespace

std::vector<Case> select(const std::vector<std::string>& names, std::optional<std::int64_t> size,
                         Network network) {
  std::vector<Case> cases;
  const auto add = [&](const Workload& workload) {
    if (network == Network::wide_area && workload.measure != nullptr) {
      if (names.empty()) return;
      throw InputError(fmt::format(
          "{} runs on daemons, which have no wide-area mode; drop --wide-area", workload.name));
    }
    if (size && (*size < 1 || *size > workload.max_size)) {
      throw LimitError(fmt::format("{} takes a --size from 1 to {}, not {}: it is {}",
                                   workload.name, workload.max_size, *size, workload.work));
    }
    const auto is_same = [&](const Case& other) { return other.workload.name == workload.name; };
    if (std::ranges::none_of(cases, is_same)) {
      cases.push_back({workload, size.value_or(workload.default_size)});
    }
  };
  if (names.empty()) std::ranges::for_each(workloads(), add);
  for (const std::string& name : names) add(find_workload(name));
  return cases;
}

Measurement measure(Session& session, const Case& chosen, const RunHooks& hooks) {
  const Trial trial = chosen.workload.prepare(session, chosen.size);
  const Type& type = trial.result.type();
  const Tensor zero = type.kind == Kind::integer ? constant(0) : constant(0.0);
  // Storing the result makes the parties finish it, as replicated shares, without opening it.
  const Tensor stored = state("bench/result", broadcast_to(zero, type.shape),
                              {.fraction_bits = type.fraction_bits, .anonymous = true});
  Program program(fmt::format("bench/{}", chosen.workload.name));
  program.update(trial.updates.empty() ? std::vector<Update>{{stored, trial.result}}
                                       : trial.updates);

  if (hooks.before) hooks.before();
  session.run(program);  // Plans it, and fills the buffer pools.
  std::array<Cost, timed_runs> costs;
  for (Cost& cost : costs) cost = session.run(program).cost();
  std::ranges::sort(costs, {}, &Cost::seconds);
  if (hooks.after) hooks.after();
  const Explanation forecast = program.explain();
  const Array result = session.reveal(trial.updates.empty() ? stored : trial.result);
  return {.cost = costs[timed_runs / 2],
          .max_error = checked_error(chosen.workload.name, trial, result.values()),
          .fastest = costs.front().seconds,
          .slowest = costs.back().seconds,
          .predicted_memory = forecast.fast.peak_memory};
}

Measurement measure(const Case& chosen, Network network, LinkKind link) {
  if (chosen.workload.measure != nullptr) return chosen.workload.measure(chosen.size, link);
  std::list<SlowLink> links;
  std::map<pid_t, std::int64_t> idle_memory;
  std::vector<PeakMemoryReset> resets;
  LocalRig rig{.started = [&](pid_t party) {
    idle_memory[party] = peak_memory_of(party);
    resets.emplace_back(party);
  }};
  if (network == Network::wide_area) {
    rig.in_flight = wide_area_in_flight;
    rig.reroute = [&](std::uint16_t port) {
      return links.emplace_back(port, wide_area_speed).port();
    };
  }
  Session session = local_session({.link = link}, rig);
  std::int64_t growth = 0;
  const auto forget_sharing = [&] {
    for (PeakMemoryReset& reset : resets) reset();
  };
  const auto read_growth = [&] {
    for (const auto& [party, idle] : idle_memory)
      growth = std::max(growth, peak_memory_of(party) - idle);
  };
  Measurement measurement = measure(session, chosen, {forget_sharing, read_growth});
  measurement.party_memory = growth;
  return measurement;
}

}  // namespace mpc::bench
