#include "analytics/three_daemons.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <stdexcept>

#include "mpc/core/encoding.h"
#include "mpc/core/hex.h"
#include "mpc/graph/graph.h"
#include "mpc/session/session_impl.h"
#include "mpc/session/simulation.h"
#include "tercet/error.h"

namespace mpc::analytics {
namespace {

using Numbers = std::vector<std::int64_t>;

class DaemonParty final : public Parties {
 public:
  DaemonParty(const ThreeDaemons& store, Transport& transport, EngineOptions options, Side& side)
      : store_(&store),
        transport_(&transport),
        engine_(transport.self(), std::move(options)),
        side_(&side) {}

  std::optional<Party> self() const override { return std::nullopt; }
  TableInfo inspect(Party /*owner*/, const std::string& name, const CsvFormat& format) override {
    return inspect_table(store_->path_of(name), format);
  }

  void feed(Party party, const Feed& feed) override {
    const bool holder = party == transport_->self();
    if (!feed.type.secret) {
      if (holder) engine_.feed(feed);
      return;
    }
    Feed stored = feed;
    std::string& path = std::get<ColumnSource>(stored.source).path;
    path = store_->path_of(path);
    try {
      if (holder) engine_.feed(stored);
    } catch (const InputError&) {
      publish("feed", party, {0});
      throw;
    }
    if (publish("feed", party, {1}).at(0) == 0)
      throw InputError("a dataset was refused at its holder");
  }

  std::vector<RunReport> run(const RunRequest& request) override {
    RunReport report = engine_.run(*transport_, request);
    for (const Output& output : request.graph->program().outputs()) {
      if (report.opened.contains(output.name)) side_->opened.push_back(output.name);
      if (!output.to.empty()) continue;
      side_->summands[output.name].emplace_back(output.value.type(),
                                                report.shares.at(output.name).first);
    }
    report.shares.clear();
    return {report};
  }

  std::optional<Metadata> checkpoint(const CheckpointRequest& request) override {
    CheckpointRequest stored = request;
    stored.folder = store_->path_of(request.folder);
    return engine_.checkpoint(*transport_, stored);
  }

  Numbers publish(const std::string& name, Party owner, Numbers numbers) override {
    return engine_.publish(*transport_, name, owner, numbers);
  }

 private:
  const ThreeDaemons* store_;
  Transport* transport_;
  Engine engine_;
  Side* side_;
};

// Records the calls that go to `live`, or without it answers them from the record.
class Journal final : public Parties {
 public:
  Journal(std::vector<Call>& calls, std::unique_ptr<Parties> live)
      : calls_(&calls), live_(std::move(live)) {}

  bool finished() const { return next_ == calls_->size(); }

  std::optional<Party> self() const override { return std::nullopt; }
  TableInfo inspect(Party owner, const std::string& name, const CsvFormat& format) override {
    return call<TableInfo>(fmt::format("inspect {} {}", owner.number(), name),
                           [&] { return live_->inspect(owner, name, format); });
  }

  void feed(Party party, const Feed& feed) override {
    const auto* file = std::get_if<ColumnSource>(&feed.source);
    const std::string source =
        file != nullptr ? fmt::format("{} {} {} {}", file->path, fmt::join(file->columns, ","),
                                      static_cast<int>(file->form), file->centered)
                        : fmt::format("{}", fmt::join(std::get<Array>(feed.source).values(), ","));
    call<std::monostate>(fmt::format("feed {} {} {}", party.number(), feed.name, source), [&] {
      live_->feed(party, feed);
      return std::monostate{};
    });
  }

  std::vector<RunReport> run(const RunRequest& request) override {
    // A session lists them in no particular order.
    std::vector<std::string> release = request.release;
    std::ranges::sort(release);
    return {call<RunReport>(
        fmt::format("run {} {}", to_hex(request.graph->digest()), fmt::join(release, ",")),
        [&] { return live_->run(request).front(); })};
  }

  std::optional<Metadata> checkpoint(const CheckpointRequest& request) override {
    std::string text =
        fmt::format("checkpoint {} {}", static_cast<int>(request.action), request.folder);
    for (const auto& entry : request.entries) text += " " + entry.state;
    for (const auto& [key, value] : request.metadata) text += fmt::format(" {}={}", key, value);
    return call<std::optional<Metadata>>(text, [&] { return live_->checkpoint(request); });
  }

  Numbers publish(const std::string& name, Party owner, Numbers numbers) override {
    return call<Numbers>(fmt::format("publish {} {}", name, owner.number()),
                         [&] { return live_->publish(name, owner, numbers); });
  }

 private:
  template <class Reply>
  Reply call(const std::string& request, const std::function<Reply()>& ask) {
    if (live_) {
      Call& made = calls_->emplace_back(Call{.request = request});
      try {
        made.reply = ask();
      } catch (const Error&) {
        made.error = std::current_exception();
      }
    }
    const Call& recorded = calls_->at(next_++);
    if (recorded.request != request) {
      throw std::logic_error(fmt::format("'{}' in place of '{}'", request, recorded.request));
    }
    if (recorded.error) std::rethrow_exception(recorded.error);
    return std::get<Reply>(recorded.reply);
  }

  std::vector<Call>* calls_;
  std::unique_ptr<Parties> live_;
  std::size_t next_ = 0;
};

Session session_on(std::unique_ptr<Journal> journal) {
  return Session(
      std::make_unique<Session::Impl>(std::move(journal), simulated_draws(ThreeDaemons::seed)));
}

}  // namespace

std::map<std::string, Array> Job::outputs() const {
  std::map<std::string, Array> outputs;
  for (const auto& [name, runs] : sides[0].summands) {
    std::vector<double> values;
    Numbers integers;
    for (std::size_t run = 0; run < runs.size(); ++run) {
      const auto summand = [&, &key = name](int party) {
        return sides.at(party).summands.at(key).at(run).second;
      };
      const Buffer<u64> words =
          map([](u64 a, u64 b, u64 c) { return a + b + c; }, summand(0), summand(1), summand(2));
      std::ranges::copy(decode(words, runs[run].first).values(), std::back_inserter(values));
      std::ranges::copy(words, std::back_inserter(integers));
    }
    std::vector<std::int64_t> extents = runs.front().first.shape.extents();
    if (extents.empty()) extents = {1};
    extents[0] = std::ssize(values) / (runs.front().first.shape.size() / extents[0]);
    const bool whole =
        std::ranges::none_of(runs, [](const auto& run) { return run.first.kind == Kind::real; });
    outputs.emplace(name, whole ? Array(Shape(extents), integers) : Array(Shape(extents), values));
  }
  return outputs;
}

Report Job::client_report() const {
  std::vector<v1::RecipeResult> party_results;
  for (const Side& side : sides) {
    if (side.error) std::rethrow_exception(side.error);
    if (side.party_result.for_caller) party_results.push_back(*side.party_result.for_caller);
  }
  return assemble(party_results, outputs());
}

Report Job::operator_report(Party party) const {
  const Side& side = sides.at(party.number());
  if (side.error) std::rethrow_exception(side.error);
  if (!side.party_result.for_party) return assemble({}, {});
  return assemble({*side.party_result.for_party}, {});
}

std::string ThreeDaemons::add(const std::string& contents) {
  const std::string name = fmt::format("data:{}", datasets_++);
  folder_.write("stored " + name, contents);
  return name;
}

Proposal ThreeDaemons::proposal(const Recipe& recipe) const {
  std::vector<TableInfo> tables;
  for (const std::string& name :
       std::visit([](const auto& options) { return options.files; }, recipe)) {
    tables.push_back(inspect_table(path_of(name)));
  }
  std::optional<Metadata> model;
  if (const auto* options = std::get_if<PredictOptions>(&recipe)) {
    model = Session::simulate().find_checkpoint(path_of(options->model));
  }
  return propose(recipe, tables, model);
}

Job ThreeDaemons::run(const Recipe& recipe, const std::optional<Disclosures>& approved) const {
  const Disclosures allowed = approved ? *approved : proposal(recipe).learns;
  std::array<EngineOptions, 3> engines = simulated_engines({.seed = seed});
  std::array<std::unique_ptr<Transport>, 3> ends = memory_network();
  Job job;
  on_three_threads([&](Party self) {
    Side& side = job.sides.at(self.number());
    const std::unique_ptr<Transport> transport = std::move(ends.at(self.number()));
    const std::shared_ptr<BufferPool> pool = engines.at(self.number()).pool;
    Session session = session_on(std::make_unique<Journal>(
        side.calls, std::make_unique<DaemonParty>(*this, *transport,
                                                  std::move(engines.at(self.number())), side)));
    try {
      side.party_result = run_recipe(session, recipe, self, allowed);
    } catch (const Error&) {
      side.error = std::current_exception();
    }
    side.memory = static_cast<std::int64_t>(pool->take_high_water());
  });
  return job;
}

PartyResult ThreeDaemons::replay(const Recipe& recipe, Party self,
                                 const std::vector<Call>& calls) const {
  std::vector<Call> record = calls;
  auto journal = std::make_unique<Journal>(record, nullptr);
  const Journal& watched = *journal;
  Session session = session_on(std::move(journal));
  PartyResult party_result = run_recipe(session, recipe, self, proposal(recipe).learns);
  if (!watched.finished()) throw std::logic_error("the replay made fewer calls");
  return party_result;
}

}  // namespace mpc::analytics
