#include "daemon/consent/session_consent.h"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/consent/script_review.h"
#include "daemon/datasets/ownership.h"
#include "daemon/jobs/digests.h"
#include "daemon/server/request_handler.h"
#include "mpc/graph/serialize.h"
#include "mpc/session/remote/party_wire.h"

namespace mpc::daemon {
namespace {

void require_small_session(const v1::Work& work) {
  if (work.session().actions_size() < most_actions &&
      work.ByteSizeLong() <= daemon_graph_limits.bytes) {
    return;
  }
  throw LimitError(fmt::format(
      "a session has at most {} different actions, of 64 MiB in all; connect again", most_actions));
}

}  // namespace

SessionConsent::Part SessionConsent::part_for(const v1::Script::Action& action) {
  Part part{part_of(action)};
  *part.work.mutable_session()->add_actions() = action;
  return part;
}

SessionConsent::Part SessionConsent::part_for(const v1::Source& source) const {
  Part part;
  *part.work.add_sources() = as_digested_for(client_.name, source);
  part.digest = part_of(part.work.sources(0));
  return part;
}

void SessionConsent::remember(const Part& part) {
  if (!client_.allow_all && parts_.insert(part.digest).second) done_.MergeFrom(part.work);
}

void SessionConsent::remember_own_secret(const Part& feed) {
  has_changed_secret_ = has_changed_secret_ || parts_.contains(feed.digest);
  remember(feed);
}

void SessionConsent::require_within_limits() const { require_small_session(done_); }

std::optional<v1::Grant> SessionConsent::require(const Step& step) {
  if (client_.allow_all) return std::nullopt;
  std::vector<std::string> wanted(parts_.begin(), parts_.end());
  for (const Part& part : step.parts) wanted.push_back(part.digest);
  const bool asks_again =
      (step.reveals && has_revealed_) || (step.has_verdict && has_changed_secret_);
  if (!asks_again && covers(grant_, wanted) && consent_.holds(grant_.id())) return std::nullopt;
  if (std::optional<v1::Grant> grant = consent_.grant_covering(client_.name, wanted)) return grant;
  refuse(step);
}

void SessionConsent::refuse(const Step& step) {
  const std::shared_ptr<const PartyConfig> config = services_.settings.current();
  v1::Work work = done_;
  for (const Part& part : step.parts) {
    if (!parts_.contains(part.digest)) work.MergeFrom(part.work);
  }
  require_small_session(work);
  v1::Job job =
      new_job("", client_.name, work, review(work, client_.name, party_names(config->cluster)));
  job.set_id(derived_id('r', job.digest()));
  std::string cause = consent_.refusal(*config, job).what();
  if (spent_ > 0) {
    cause += fmt::format(
        ". Each result that a session reveals spends a run, so to get this far in a new session, "
        "add --runs {}",
        spent_ + 1);
  }
  Store& store = services_.store;
  store.database.transaction([&] {
    if (const std::optional<v1::Job> earlier = store.jobs.find(job.id())) {
      if (earlier->digest() != job.digest()) return;
      store.jobs.restore_work(job.id(), work);
      // An earlier client of this name may have asked for the same.
      store.jobs.edit(job.id(), [&](v1::Job& request) { request.set_client(client_.name); });
    } else {
      store.jobs.add(job, work);
      store.jobs.end(job.id(), v1::Job::FAILED, failure_of(PolicyError(cause)));
    }
    store.jobs.prune_refused(client_.name);
  });
  throw PolicyError(cause);
}

void SessionConsent::take(const Step& step, const std::optional<v1::Grant>& grant) {
  if (grant) {
    if (!consent_.spend(grant->id())) {
      const std::shared_ptr<const PartyConfig> config = services_.settings.current();
      throw PolicyError(config->cluster.describe(config->self) +
                        " has just had its approval spent by another session");
    }
    grant_ = *grant;
    ++spent_;
    has_revealed_ = false;
    has_changed_secret_ = false;
  }
  has_revealed_ = has_revealed_ || step.reveals;
  for (const Part& part : step.parts) remember(part);
}

bool SessionConsent::end_after_failed_check() {
  if (client_.allow_all) return false;
  grant_.Clear();  // The disk may refuse the rest.
  const std::vector<std::string> done(parts_.begin(), parts_.end());
  for (const v1::Grant& grant : consent_.list()) {
    if (grant.client() == client_.name && covers(grant, done))
      consent_.end(grant.id(), failed_check_note);
  }
  return true;
}

}  // namespace mpc::daemon
