#include "mpc/session/session_impl.h"

#include <fmt/format.h>

#include <chrono>
#include <utility>

#include "mpc/engine/accounts.h"
#include "mpc/engine/coins.h"
#include "mpc/engine/outsider.h"
#include "mpc/graph/source.h"
#include "mpc/graph/walk.h"
#include "mpc/ops/relational/dropped_rows.h"
#include "tercet/error.h"

namespace mpc {
namespace {

Profile profile_of(const Program& program, const std::vector<Cost>& measured, const Cost& total) {
  const std::vector<Tensor> nodes = topological_order(roots_of(program));
  const Accounts accounts(nodes.size());
  if (measured.size() != accounts.count) {
    throw PeerError("the parties sent no profile; run one release of Tercet at both ends");
  }
  Profile profile{.checks = measured[accounts.checks],
                  .sharing = measured[accounts.sharing],
                  .overhead = measured[accounts.overhead],
                  .total = total};
  for (const Tensor& tensor : nodes) {
    profile.ops.push_back({tensor.node()->describe(), tensor.type(), measured[profile.ops.size()]});
  }
  // The caller's clock also ran while the request and the reports were on their way.
  profile.overhead.seconds += total.seconds;
  for (const Cost& cost : measured) profile.overhead.seconds -= cost.seconds;
  return profile;
}

Array first_rows(const Array& all, const Array& count) {
  const Shape shape = with_extent(all.shape(), 0, count.integers()[0]);
  const auto first = [&](auto elements) {
    return Array(shape, std::vector(elements.begin(), elements.begin() + shape.size()));
  };
  return all.kind() == Kind::real ? first(all.reals()) : first(all.integers());
}

}  // namespace

Results::Results(std::map<std::string, Array> values, Cost cost, std::optional<Profile> profile)
    : values_(std::move(values)), cost_(cost), profile_(std::move(profile)) {}

bool Results::has(const std::string& name) const { return values_.contains(name); }

std::vector<std::string> Results::names() const {
  std::vector<std::string> all;
  all.reserve(values_.size());
  for (const auto& [name, value] : values_) all.push_back(name);
  return all;
}

Array Results::at(const std::string& name) const {
  if (!has(name)) {
    throw InputError(fmt::format(
        "no value named '{}' was revealed to this caller: check the name and its recipients",
        name));
  }
  return values_.at(name);
}

Profile Results::profile() const {
  if (!profile_) throw InputError("this run has no profile: pass {.profile = true} to run");
  return *profile_;
}

RunReport combine(const Graph& graph, std::vector<RunReport> reports) {
  RunReport& first = reports[0];
  for (const Output& output : graph.program().outputs()) {
    if (!first.shares.contains(output.name)) continue;
    const auto shares = [&](int party) { return reports.at(party).shares.at(output.name); };
    first.opened.emplace(output.name, open_shares(output.name, output.value.type(),
                                                  {shares(0), shares(1), shares(2)}));
  }
  first.shares.clear();
  for (RunReport& report : std::span(reports).subspan(1)) first.opened.merge(report.opened);
  for (std::size_t i = 0; i < first.profile.size(); ++i) {
    double seconds = 0;
    for (const RunReport& report : reports) seconds += report.profile.at(i).seconds;
    first.profile[i].seconds = seconds / static_cast<double>(reports.size());
  }
  return std::move(first);
}

Session::Impl::Impl(std::unique_ptr<Parties> parties, std::unique_ptr<RandomStream> draws)
    : parties_(std::move(parties)),
      draws_(std::move(draws)),
      states_([this](std::shared_ptr<const Graph> graph) { run(std::move(graph)); }) {}

Results Session::Impl::run(std::shared_ptr<const Graph> graph, const Program* profiled) {
  const auto start = std::chrono::steady_clock::now();
  kept_.forget_unused();
  RunRequest request{std::move(graph), states_.take_unused(), profiled != nullptr};
  // Runs without coins take no key, so an extra reveal does not change what is drawn later.
  if (draws_ && has_coins(*request.graph)) draws_->fill(request.draws.emplace());
  RunReport report;
  try {
    report = combine(*request.graph, parties_->run(request));
  } catch (...) {
    states_.conclude(false);
    throw;
  }
  states_.conclude(true);

  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  const Cost cost{.seconds = elapsed.count(),
                  .bytes = report.bytes,
                  .rounds = report.rounds,
                  .reruns = report.reruns};
  cost_ += cost;
  if (profiled == nullptr) return {std::move(report.opened), cost};
  return {std::move(report.opened), cost, profile_of(*profiled, report.profile, cost)};
}

void Session::Impl::require_recipients(const Program& program) const {
  for (const Output& output : program.outputs()) {
    if (parties_->self() && output.to.empty()) {
      throw InputError(
          fmt::format("under join, say who learns '{}', such as {{.to = {{0}}}}", output.name));
    }
  }
}

Results Session::Impl::run(const Program& program, const RunOptions& options) {
  require_recipients(program);
  const std::shared_ptr<const Graph> graph = states_.prepare(program);
  if (!options.profile) return run(graph);
  const Program optimized = states_.optimized(program);
  return run(graph, &optimized);
}

Results Session::Impl::reveal(const Program& program) {
  require_recipients(program);
  const Results results = reveal_and_keep(with_rows_first(program));
  std::map<std::string, Array> values;
  for (const auto& [name, value, to] : program.outputs()) {
    if (!results.has(name)) continue;
    const Array all = results.at(name);
    values.emplace(name, kept_rows(value) ? first_rows(all, results.at(row_count_of(name))) : all);
  }
  return {std::move(values), results.cost()};
}

// Daemons approve a program by its digest, which would differ in each reveal that kept its outputs.
Results Session::Impl::reveal_and_keep(const Program& program) {
  KeptValues::Reveal reveal = kept_.plan(program, /*keeps_outputs=*/parties_->daemons() == nullptr);
  if (reveal.values.empty()) return run(states_.prepare(reveal.program, Occasion::values));
  for (const Tensor& tensor : topological_order(roots_of(reveal.program))) {
    if (is_anonymous(*tensor.node())) states_.name_of(tensor);  // They take their numbers first.
  }
  std::optional<Results> results;
  states_.assign(reveal.states, [&](const std::vector<std::string>& names) {
    for (std::size_t i = 0; i < names.size(); ++i)
      reveal.program.update(named_state(names[i], reveal.states[i].type()), reveal.values[i]);
    results = run(states_.prepare(reveal.program, Occasion::values));
  });
  kept_.note(reveal);
  return std::move(results).value();
}

}  // namespace mpc
