#include "mpc/runtime/session_impl.h"

#include <fmt/core.h>

#include <chrono>
#include <functional>
#include <utility>

#include "mpc/core/encoding.h"
#include "tercet/error.h"

namespace mpc {

Results::Results(std::map<std::string, Array> values, Cost cost)
    : values_(std::move(values)), cost_(cost) {}

bool Results::has(const std::string& name) const { return values_.contains(name); }

Array Results::at(const std::string& name) const {
  if (!has(name)) {
    throw InputError(fmt::format(
        "no value named '{}' was revealed to this caller: check the name and its recipients",
        name));
  }
  return values_.at(name);
}

Session::Impl::Impl(std::unique_ptr<Parties> parties)
    : parties_(std::move(parties)),
      states_([this](std::shared_ptr<const Graph> graph) { run(std::move(graph)); }) {}

Results Session::Impl::run(std::shared_ptr<const Graph> graph) {
  const auto start = std::chrono::steady_clock::now();
  const RunRequest request{std::move(graph), states_.take_unused()};
  std::vector<RunReport> reports = parties_->run(request);

  std::map<std::string, Array> values;
  for (RunReport& report : reports) values.merge(report.opened);
  for (const Output& output : request.graph->program().outputs()) {
    if (!reports[0].summands.contains(output.name)) continue;
    const auto summand = [&](int party) { return reports.at(party).summands.at(output.name); };
    const Buffer<u64> words =
        map([](u64 a, u64 b, u64 c) { return a + b + c; }, summand(0), summand(1), summand(2));
    values.emplace(output.name, decode(words, output.value.type()));
  }

  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  const Cost cost{.seconds = elapsed.count(),
                  .bytes = reports[0].bytes,
                  .rounds = reports[0].rounds,
                  .reruns = reports[0].reruns};
  cost_ += cost;
  return {std::move(values), cost};
}

}  // namespace mpc
