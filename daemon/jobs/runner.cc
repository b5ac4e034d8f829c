#include "daemon/jobs/runner.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <chrono>
#include <new>
#include <optional>

#include "client/bundle.h"
#include "daemon/consent/consent.h"
#include "daemon/consent/review.h"
#include "daemon/datasets/ownership.h"
#include "daemon/jobs/exchange.h"
#include "daemon/jobs/job_party.h"
#include "daemon/rounds/round_runner.h"
#include "daemon/server/caller.h"
#include "mpc/graph/serialize.h"
#include "mpc/network/grpc/grpc_transport.h"
#include "mpc/session/remote/party_wire.h"
#include "mpc/session/session_impl.h"

namespace mpc::daemon {
namespace {

using namespace std::chrono_literals;

void run_script(Parties& party, Party self, const v1::Script& script,
                const analytics::ProgressListener& on_progress) {
  double total = 0;
  double done = 0;
  for (const v1::Script::Action& action : script.actions())
    total += static_cast<double>(action.run().times());
  for (const v1::Script::Action& action : script.actions()) {
    if (action.has_feed()) {
      const v1::Request::Feed& feed = action.feed();
      party.feed(static_cast<int>(feed.owner()),
                 {feed.name(), read_type(feed.type()), decode_columns(feed.columns())});
    } else if (action.has_public_feed()) {
      const Held held = unpack(action.public_feed());
      party.feed(self, {action.public_feed().name(), held.type, std::get<Array>(held.value)});
    } else if (action.has_checkpoint()) {
      party.checkpoint(read_checkpoint(action.checkpoint()));
    } else {
      const RunRequest request{.graph = parse_client_graph(action.run().graph()), .release = {}};
      for (std::int64_t i = 0; i < action.run().times(); ++i) {
        party.run(request);
        on_progress({"running", ++done / total});
      }
    }
  }
}

class Attempt {
 public:
  Attempt(const Services& services, const v1::Job& job)
      : services_(services), store_(services.store), job_(job) {}

  void run(Budget::Claim& claim) {
    const v1::Work work = store_.jobs.work_of(job_.id());
    Workspace& workspace =
        workspace_.emplace(services_, join_links(), claim, [this](const std::string& detail) {
          store_.jobs.edit(job_.id(), [&](v1::Job& job) { job.set_detail(detail); });
        });
    const Review found =
        review(work, job_.client(), party_names(services_.settings.current()->cluster));
    require_own_names(found.stores, job_.client(), store_);
    store_.audit.add(job_.client(), "started", job_.id(),
                     fmt::format("{}. {}", job_.title(), fmt::join(found.lines, ". ")));
    const auto on_progress = [this](const analytics::Progress& progress) { show(progress); };
    if (work.has_round()) {
      log_event("job started", {{"job", job_.id()}, {"client", job_.client()}});
      const auto [record, models] =
          run_round(services_, job_, work, workspace, [this] { require_wanted(); }, on_progress);
      prepare(record, models, {}, true);
      return;
    }
    auto owned =
        std::make_unique<JobParty>(services_, job_, work, workspace, [this] { require_wanted(); });
    JobParty& party = *owned;
    Session session(std::make_unique<Session::Impl>(std::move(owned)));
    log_event("job started", {{"job", job_.id()},
                              {"client", job_.client()},
                              {"from_run", std::to_string(party.resumed_from())}});

    const Party self = workspace.links().self();
    analytics::PartyResult party_result;
    if (work.has_script()) {
      run_script(party, self, work.script(), on_progress);
    } else {
      BoundRecipe bound = bind_recipe(work, party_names(services_.settings.current()->cluster));
      std::visit([&](auto& options) { options.on_progress = on_progress; }, bound.recipe);
      add_own_options(bound.recipe, work, workspace);
      party_result = analytics::run_recipe(session, bound.recipe, self, bound.proposal.learns);
    }
    prepare(party.record(), party.models(), party_result, work.has_script());
  }

  // The disk may be why, and then the record stays as it is: a waiting job is tried again.
  bool conclude(const std::exception& error, bool passing) {
    const bool again = passing && !job_.attached();
    log_warning(again ? "job interrupted" : "job failed",
                {{"job", job_.id()}, {"error", error.what()}});
    services_.metrics.count_attempt(again ? "interrupted" : "failed");
    try {
      if (!again) store_.jobs.give_up(job_.id(), v1::Job::FAILED, failure_of(error));
      store_.jobs.edit(job_.id(), [&](v1::Job& job) {
        job.set_running(false);
        if (job.state() == v1::Job::WAITING)
          job.set_note(fmt::format("will resume; {}", error.what()));
      });
    } catch (const StoreError&) {
      return false;
    }
    return !again;
  }

  bool conclude_failed_check(const RangeError& error) {
    if (job_.grant().empty()) return conclude(error, false);
    try {
      Consent(store_).end(job_.grant(), failed_check_note);
    } catch (const StoreError& failure) {
      return conclude(failure, true);
    }
    return conclude(ending_approval(error), false);
  }

 private:
  // A party that has been restarted meanwhile answers the call, but does not start the job. That
  // passes, unlike a stall in the job itself.
  std::unique_ptr<Transport> join_links() const {
    std::unique_ptr<Transport> links = services_.connector.join("job " + job_.id());
    try {
      exchange_bytes(*links, "start the job", "");
    } catch (const Stalled& error) {
      throw PeerError(error.what());
    }
    return links;
  }

  // What only this party knows.
  void add_own_options(analytics::Recipe& recipe, const v1::Work& work,
                       Workspace& workspace) const {
    const std::int64_t least =
        Consent(store_).least_rows(store_.jobs.find(job_.id()).value().grant());
    if (auto* training = std::get_if<analytics::TrainOptions>(&recipe)) {
      training->least_rows = least;
    } else if (auto* prediction = std::get_if<analytics::PredictOptions>(&recipe)) {
      prediction->least_rows = least;
      prediction->own_keys = [&work, &workspace](const analytics::Part& part) {
        return workspace.own_texts(source_named(work, part.path, false), part.key.value());
      };
    }
  }

  void require_wanted() const {
    const v1::Job job = store_.jobs.find(job_.id()).value();
    if (job.has_failure()) throw_failure(job.failure());
    const std::shared_ptr<const PartyConfig> config = services_.settings.current();
    const std::optional<Caller> client = find_client(*config, job.client());
    if (client && client->is(ClientRole::analyst) &&
        (client->allow_all || Consent(store_).holds(job.grant())))
      return;
    const std::string cause =
        config->cluster.describe(config->self) + " has withdrawn its approval, or it has expired";
    if (job.attached()) throw PolicyError(cause);
    throw Interrupted(cause);
  }

  void show(const analytics::Progress& progress) {
    const auto time = std::chrono::steady_clock::now();
    if (time - shown_ < 250ms) return;
    shown_ = time;
    store_.jobs.edit(job_.id(), [&](v1::Job& job) {
      if (job.state() != v1::Job::WAITING) return;
      job.set_note(std::string(progress.activity));
      job.set_fraction(progress.fraction);
    });
  }

  // What a recipe opens on its way stays within it, and only its result is kept.
  void prepare(const v1::Snapshot& record, const std::vector<SavedModel>& models,
               const analytics::PartyResult& party_result, bool keeps_opened) {
    v1::Result for_caller;
    *for_caller.mutable_cost() = record.cost();
    for_caller.set_reruns(record.reruns());
    v1::Result for_party = for_caller;
    for_caller.set_report(party_result.for_caller);
    for_party.set_report(party_result.for_party);
    for (const v1::Snapshot::Reported& reported : record.reports()) {
      for_caller.mutable_outputs()->MergeFrom(reported.shares().entries());
      if (keeps_opened) for_party.mutable_outputs()->MergeFrom(reported.opened().entries());
    }
    store_.jobs.prepare(job_.id(), [&] {
      store_.vault.put(job_.id(), caller_items, for_caller);
      if (!for_party.report().empty() || !for_party.outputs().empty())
        store_.vault.put(job_.id(), party_items, for_party);
      for (const SavedModel& model : models) {
        require_own_names({model.source.name()}, job_.client(), store_);
        store_.catalog.stage(model.source, model.shares);
      }
    });
  }

  const Services& services_;
  Store& store_;
  const v1::Job& job_;
  // Its link set outlasts `conclude`, so a cause is on record before the others see this party
  // leave.
  std::optional<Workspace> workspace_;
  std::chrono::steady_clock::time_point shown_ = std::chrono::steady_clock::now();
};

}  // namespace

bool attempt_job(const Services& services, const v1::Job& job, Budget::Claim& claim) {
  Attempt attempt(services, job);
  try {
    attempt.run(claim);
    services.metrics.count_attempt("done");
    return true;
  } catch (const Stalled& error) {
    return attempt.conclude(error, false);
  } catch (const PeerError& error) {
    return attempt.conclude(error, true);
  } catch (const StoreError& error) {
    return attempt.conclude(error, true);
  } catch (const Interrupted& error) {
    return attempt.conclude(error, true);
  } catch (const RangeError& error) {
    return attempt.conclude_failed_check(error);
  } catch (const std::bad_alloc&) {
    return attempt.conclude(
        LimitError("a party ran out of memory; its operator should lower memory_mb"), false);
  } catch (const std::exception& error) {
    return attempt.conclude(error, false);
  }
}

}  // namespace mpc::daemon
