#include "daemon/rounds/round_runner.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "client/bundle.h"
#include "client/daemon_client.h"
#include "daemon/jobs/digests.h"
#include "daemon/jobs/exchange.h"
#include "daemon/jobs/job_party.h"
#include "daemon/rounds/collector.h"
#include "daemon/rounds/privacy_budget.h"
#include "daemon/rounds/round_review.h"
#include "federated/contributor/contribution.h"
#include "mpc/session/session_impl.h"

namespace mpc::daemon {
namespace {

// This daemon as one party of a session. It keeps what the latest run reported.
class RoundParty final : public Parties {
 public:
  RoundParty(Workspace& workspace, v1::Snapshot::Reported& latest)
      : workspace_(workspace), latest_(latest) {}

  std::optional<Party> self() const override { return workspace_.links().self(); }
  TableInfo inspect(Party /*owner*/, const std::string& path,
                    const CsvFormat& /*format*/) override {
    throw InputError("a round cannot look into " + path);
  }
  void feed(Party /*party*/, const Feed& feed) override { workspace_.engine().feed(feed); }
  std::vector<RunReport> run(const RunRequest& request) override {
    RunReport report = workspace_.run(request);
    latest_ = pack_outputs(*request.graph, report, PublicOutputs::go_to_caller);
    report.shares.clear();
    return {report};
  }
  std::optional<Metadata> checkpoint(const CheckpointRequest& request) override {
    throw InputError("a round cannot use the checkpoint " + request.folder);
  }
  std::vector<std::int64_t> publish(const std::string& call, Party owner,
                                    std::vector<std::int64_t> numbers) override {
    return workspace_.engine().publish(workspace_.links(), call, owner, numbers);
  }

 private:
  Workspace& workspace_;
  v1::Snapshot::Reported& latest_;
};

// What a state's rounds have in common. An approval leaves the state's version open, so a state
// with any other past could bring in secrets that it does not cover.
std::string lineage_of(const std::string& client, v1::Round round) {
  round.clear_seconds();
  round.clear_target();
  return digest_of("tercet.v1 rounds of " + client, round);
}

bool all_say_the_same(const std::array<v1::StepReport, 3>& reports) {
  return std::ranges::equal(reports[0].texts(), reports[1].texts()) &&
         std::ranges::equal(reports[0].texts(), reports[2].texts());
}

class RoundRunner {
 public:
  explicit RoundRunner(const JobContext& context)
      : services_(context.services),
        job_(context.job),
        work_(context.work),
        workspace_(context.workspace),
        may_go_on_(context.may_go_on),
        on_progress_(context.on_progress) {}

  JobOutcome run() {
    in_step(links_, fmt::format("start job {} ({})", job_.id(), job_.digest()),
            [&](v1::StepReport&) {
              may_go_on_();
              require_current(work_, store_, *services_.settings.current());
            });
    federated::Round round(session_, stages_, forms_);
    order_.streams().empty() ? take_contributions(round) : take_streams(round);
    const Cost cost = round.release().cost();

    v1::Snapshot record;
    *record.add_reports() = latest_;
    record.mutable_cost()->set_seconds(cost.seconds);
    record.mutable_cost()->set_bytes(cost.bytes);
    record.mutable_cost()->set_rounds(cost.rounds);
    if (stages_.initialize.updates().empty()) return outcome_of(record, {});
    return outcome_of(record, {current_state()});
  }

 private:
  CheckpointRequest state_request() const {
    CheckpointRequest request{.folder = state_model_of(stages_)};
    for (const auto& [state, value] : stages_.initialize.updates())
      request.entries.push_back({state.name(), state.name(), state.type()});
    return request;
  }

  SavedModel current_state() const {
    return workspace_.model_of(state_request(), job_.id(), job_.client());
  }

  void load_state() {
    if (stages_.initialize.updates().empty()) return;
    const CheckpointRequest request = state_request();
    std::optional<Catalog::Entry> stored;
    const auto versions = in_step(links_, "find the state", [&](v1::StepReport& own) {
      stored = store_.catalog.find(request.folder);
      if (!stored) return;
      const v1::Source& model = stored->source;
      own.add_texts(model.version());
      if (lineage_of(model.author(), store_.jobs.work_of(model.version()).round()) ==
          lineage_of(job_.client(), order_))
        return;
      throw InputError(fmt::format(
          "the model '{}' is the state of another computation, population or client; give this one "
          "another name, or have '{}' delete that with tercet datasets remove",
          request.folder, model.author()));
    });
    if (!all_say_the_same(versions)) {
      throw InputError(fmt::format(
          "the parties hold different versions of the model '{}', as after a backup was restored; "
          "give the computation another name",
          request.folder));
    }
    stored ? workspace_.load(request, stored->source) : void(session_.run(stages_.initialize));
  }

  // Party 0 announces last, so no contributor has an acknowledgement unless all three hold the
  // round.
  void open(federated::Round& round, std::int64_t least) {
    const auto held = in_step(links_, "find the round", [&](v1::StepReport& own) {
      if (const auto found = store_.rounds.of_job(job_.id())) own.add_texts(found->task.round());
    });
    if (all_say_the_same(held) && !held[0].texts().empty()) {
      const v1::Bundle states = store_.rounds.states(job_.id());
      for (const v1::Bundle::Entry& entry : states.entries())
        workspace_.engine().set_state(entry.name(), unpack(entry));
    } else {
      require_reachable(least);
      load_state();
      const auto tags =
          in_step(links_, "name the round", [](v1::StepReport& own) { own.add_texts(new_id()); });
      const std::string tag = fmt::format("{}{}", job_.id(), fmt::join(tags[0].texts(), ""));
      const v1::Offer offer =
          federated::make_offer(tag, order_.computation(), least, stages_, round.broadcast());
      const RoundTable::Round record = record_of(offer, least);
      in_step(links_, "open round " + record.task.round(), [&](v1::StepReport&) {
        store_.database.transaction([&] {
          may_go_on_();  // Nothing would clear the round of a job that has ended.
          store_.rounds.add(record, offer, current_state().shares);
        });
      });
    }
    store_.rounds.advance(job_.id(), RoundTable::State::open);
  }

  RoundTable::Round record_of(const v1::Offer& offer, std::int64_t least) const {
    v1::Task task;
    task.set_name(stages_.name);
    task.set_round(federated::round_id(offer));
    task.set_deadline(now() + 1 + order_.seconds());
    task.set_min_contributors(least);
    task.set_has_noise(stages_.rho > 0);
    for (federated::DataInput input : stages_.inputs) {
      input.dictionary.reset();
      *task.add_inputs() = federated::encode_input(input);
    }
    const auto state =
        links_.self() == 0 ? RoundTable::State::unannounced : RoundTable::State::open;
    return {job_.id(), order_.population(), task, state, stages_.width(), stages_.max_contributors};
  }

  void take_contributions(federated::Round& round) {
    const Charge charge{order_.population(), job_.id(), stages_.rho};
    in_step(links_, "check its privacy budget", [&](v1::StepReport&) {
      require_budget(store_, *services_.settings.current(), charge);
    });
    const std::int64_t least = least_contributors();
    open(round, least);
    const std::int64_t target =
        order_.target() > 0 ? std::max(order_.target(), least) : stages_.max_contributors;
    const auto on_step = [&] {
      may_go_on_();
      const std::int64_t taken = round.valid() + round.waiting();
      const std::string note =
          fmt::format("collecting: {} contribution(s) so far, and it needs {}", taken, least);
      on_progress_({note, std::min(1.0, static_cast<double>(taken) / static_cast<double>(target))});
    };
    collect(links_, store_.rounds, round, {job_.id(), target, stages_.max_contributors, on_step});

    store_.audit.add(
        job_.client(), "closed", job_.id(),
        fmt::format("{} valid contribution(s), and {} invalid", round.valid(), round.dropped()));
    const std::int64_t needed = least_contributors();
    try {
      round.require_valid(needed);
    } catch (const PolicyError& error) {
      throw PolicyError(fmt::format("{}. {}", error.what(), whose_floor(needed)));
    }
    spend_budget(links_, store_, *services_.settings.current(), charge);
  }

  std::string whose_floor(std::int64_t least) const {
    if (least == stages_.min_contributors)
      return fmt::format("Its population is '{}'", order_.population());
    return fmt::format(
        "The operators release no total of fewer than {} of the population '{}': that is "
        "min_contributors in their party.toml, which is {} by default",
        least, order_.population(), default_min_contributors);
  }

  void require_reachable(std::int64_t least) const {
    if (least <= stages_.max_contributors) return;
    throw PolicyError(
        fmt::format("'{}' takes at most {} contributor(s); raise .max_contributors. {}",
                    stages_.name, stages_.max_contributors, whose_floor(least)));
  }

  // The largest that the computation or any operator asks for, this party's own among them. An
  // operator who lowers its floor cannot take back what an open round has promised.
  std::int64_t least_contributors() {
    std::int64_t least = stages_.min_contributors;
    const auto floors =
        in_step(links_, "say how many contributors it needs", [&](v1::StepReport& own) {
          may_go_on_();
          own.add_numbers(
              services_.settings.current()->rules_of(order_.population()).min_contributors);
          if (const auto held = store_.rounds.of_job(job_.id()))
            own.add_numbers(held->task.min_contributors());
        });
    for (const v1::StepReport& report : floors) {
      for (const std::int64_t number : report.numbers()) least = std::max(least, number);
    }
    return least;
  }

  void take_streams(federated::Round& round) {
    load_state();
    const std::unique_ptr<RandomStream> random = session_.impl().own_randomness();
    federated::Worker worker(stages_, round.broadcast(), *random);
    on_progress_({"reading the streams", 0});
    round.stream([&](Party self, federated::Words& total) {
      std::int64_t blocks = 0;
      for (const v1::Round::Stream& stream : order_.streams()) {
        if (std::cmp_equal(stream.owner(), self.number())) blocks += fold(worker, stream, total);
      }
      return blocks;
    });
    in_step(links_, "release", [&](v1::StepReport&) { may_go_on_(); });
  }

  std::int64_t fold(federated::Worker& worker, const v1::Round::Stream& stream,
                    federated::Words& total) {
    std::vector<v1::Source> sources;
    for (const auto& dataset : stream.datasets())
      sources.push_back(source_named(work_, dataset.name(), false));
    std::int64_t blocks = 0;
    workspace_.read_own_files(sources, [&](std::vector<File> files) {
      ContributorData data;
      for (int i = 0; i < stream.datasets_size(); ++i) {
        const v1::Round::Stream::Dataset& dataset = stream.datasets(i);
        files[i].columns.assign(dataset.columns().begin(), dataset.columns().end());
        files[i].scale = dataset.scale();
        data.emplace(dataset.input(), files[i]);
      }
      blocks = worker.fold(data, total);
    });
    return blocks;
  }

  const Services& services_;
  const v1::Job& job_;
  const v1::Work& work_;
  Workspace& workspace_;
  const std::function<void()>& may_go_on_;
  const analytics::ProgressListener& on_progress_;

  Store& store_ = services_.store;
  Transport& links_ = workspace_.links();
  const v1::Round& order_ = work_.round();
  federated::Stages stages_ = federated::decode_stages(order_.computation());
  federated::Forms forms_ = federated::forms_of(stages_);
  v1::Snapshot::Reported latest_;
  Session session_{
      std::make_unique<Session::Impl>(std::make_unique<RoundParty>(workspace_, latest_))};
};

}  // namespace

JobOutcome run_round(const JobContext& context) { return RoundRunner(context).run(); }

}  // namespace mpc::daemon
