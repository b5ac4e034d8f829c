#include "daemon/jobs/runner.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <chrono>
#include <new>
#include <optional>

#include "daemon/consent/consent.h"
#include "daemon/consent/review.h"
#include "daemon/datasets/ownership.h"
#include "daemon/jobs/exchange.h"
#include "daemon/jobs/job_kind.h"
#include "daemon/server/caller.h"
#include "mpc/network/grpc/grpc_transport.h"
#include "mpc/session/remote/party_wire.h"

namespace mpc::daemon {
namespace {

using namespace std::chrono_literals;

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
    prepare(kind_of(work).run(
        {.services = services_,
         .job = job_,
         .work = work,
         .workspace = workspace,
         .may_go_on = [this] { require_wanted(); },
         .on_progress = [this](const analytics::Progress& progress) { show(progress); }}));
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

  void prepare(const JobOutcome& outcome) {
    store_.jobs.prepare(job_.id(), [&] {
      store_.vault.put(job_.id(), caller_items, outcome.for_caller);
      if (outcome.for_party.has_report() || !outcome.for_party.outputs().empty())
        store_.vault.put(job_.id(), party_items, outcome.for_party);
      for (const SavedModel& model : outcome.models) {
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
