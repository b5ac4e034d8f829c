#include "daemon/server/request_handler.h"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/datasets/ownership.h"
#include "daemon/jobs/digests.h"
#include "daemon/jobs/job_kind.h"
#include "daemon/server/health.h"
#include "daemon/store/json_recipes.h"
#include "mpc/graph/serialize.h"
#include "mpc/session/remote/party_wire.h"

namespace mpc::daemon {
namespace {

template <class Field, class Range>
void add_all(Field* field, const Range& range) {
  for (const auto& element : range) *field->Add() = element;
}

}  // namespace

v1::Job new_job(const std::string& id, const std::string& client, const v1::Work& work,
                const Review& review) {
  v1::Job job;
  job.set_id(id);
  job.set_client(client);
  job.set_digest(job_digest(client, work));
  job.set_title(review.title);
  job.set_submitted(now());
  job.set_memory(review.memory);
  if (review.rule) job.set_rule(rule_digest(client, *review.rule));
  job.set_rows(review.rows);
  job.set_task(review.task);
  return job;
}

void require_room(const PartyConfig& config, std::int64_t memory) {
  if (memory <= config.memory_budget) return;
  throw LimitError(fmt::format(
      "this needs about {} MB of memory, and the budget of {} is {} MB; work on less at once, or "
      "ask its operator to raise memory_mb",
      (memory >> 20) + 1, config.cluster.describe(config.self), config.memory_budget >> 20));
}

v1::Answer RequestHandler::answer(const v1::Question& question) {
  if (caller_.roles.empty()) {
    throw PolicyError(fmt::format("'{}' has no rights at {}", caller_.name,
                                  config_.cluster.describe(config_.self)));
  }
  const bool is_operator = caller_.is(ClientRole::party_operator);
  const bool refuses =
      is_operator && (question.has_revoke() || question.has_approve() || question.has_cancel());
  const std::int64_t last_mark = refuses ? store_.marks.last() : 0;
  v1::Answer answer;
  switch (question.kind_case()) {
    case v1::Question::kListSources:
      add_all(answer.mutable_sources(), store_.catalog.list());
      answer.set_loss(loss_of(store_, config_));
      for (v1::Source& source : *answer.mutable_sources()) {
        if (source.has_metadata() && !sees_metadata(caller_, source, store_))
          source.clear_metadata();
        if (const std::string owner = owner_of(source, store_); owner != source.author())
          (*answer.mutable_owners())[source.name()] = owner;
      }
      break;
    case v1::Question::kSubmit:
      submit(question.submit());
      break;
    case v1::Question::kListJobs:
      add_all(answer.mutable_jobs(),
              store_.jobs.recent(is_operator ? std::nullopt : std::optional(caller_.name)));
      break;
    case v1::Question::kGetJob:
      *answer.add_jobs() = visible_job(question.get_job());
      break;
    case v1::Question::kExplain:
      explain(visible_job(question.explain()), answer);
      break;
    case v1::Question::kCancel:
      cancel(visible_job(question.cancel()));
      *answer.add_jobs() = visible_job(question.cancel());
      break;
    case v1::Question::kFetch:
      fetch(visible_job(question.fetch()), answer);
      break;
    case v1::Question::kApprove:
      require_operator("approve");
      visible_job(question.approve().job());
      *answer.add_grants() =
          consent_.approve(caller_.name, question.approve(), party_names(config_.cluster));
      break;
    case v1::Question::kRevoke:
      require_operator("revoke");
      add_all(answer.mutable_grants(), consent_.revoke(caller_.name, question.revoke()));
      break;
    case v1::Question::kListGrants:
      require_operator("list approvals");
      consent_.end_unsafe_rules(party_names(config_.cluster));
      add_all(answer.mutable_grants(), consent_.list());
      break;
    case v1::Question::kAudit:
      require_operator("read the audit log");
      add_all(answer.mutable_audit(), store_.audit.after(question.audit()));
      break;
    case v1::Question::kSweep:
      store_.sweep();
      break;
    default:
      throw InputError("this daemon does not know that question; use its release of Tercet");
  }
  if (refuses) {
    deposit_(store_, config_, last_mark,
             [&](const std::string& warning) { answer.set_warning(warning); });
  }
  for (v1::Job& job : *answer.mutable_jobs()) {
    if (is_operator) continue;
    job.clear_detail();
    // A rule's digest covers the metadata of its model.
    job.clear_rule();
    job.clear_grant();
  }
  return answer;
}

void RequestHandler::require_operator(const std::string& to_do) const {
  caller_.require(ClientRole::party_operator, to_do, config_);
}

void RequestHandler::submit(const v1::Question::Submit& submission) {
  const std::string& id = submission.id();
  const v1::Work work = with_metadata(submission.work(), store_);
  if (id.size() != 16 || id.find_first_not_of("0123456789abcdef") != std::string::npos) {
    throw InputError("the submission is malformed; use this daemon's release of Tercet");
  }
  const JobKind& kind = kind_of(work);
  kind.require_role(caller_, config_);
  if (work.ByteSizeLong() > daemon_graph_limits.bytes) {
    throw LimitError(fmt::format("a job has at most {} MiB; upload large values with tercet share",
                                 daemon_graph_limits.bytes >> 20));
  }

  const auto require_vacancy = [&] {
    const std::vector<v1::Job> open = store_.jobs.open();
    if (open.size() < most_open_jobs &&
        std::ranges::count(open, caller_.name, &v1::Job::client) < most_open_jobs_of_a_client)
      return;
    throw LimitError(fmt::format(
        "{} holds at most {} open jobs, and {} of one client; wait for some, or cancel them",
        config_.cluster.describe(config_.self), most_open_jobs, most_open_jobs_of_a_client));
  };
  require_vacancy();
  require_current(work, store_, config_);
  const Review found = review(work, caller_.name, party_names(config_.cluster));
  v1::Job job = new_job(id, caller_.name, work, found);
  require_room(config_, job.memory());
  require_own_names(found.stores, caller_.name, store_);
  job.set_attached(submission.attached());
  const Submission handed_in{store_, config_, caller_, submission, found};
  kind.check(handed_in);

  bool refused = false;
  store_.database.transaction([&] {
    require_vacancy();
    if (store_.jobs.find(id))
      throw InputError(fmt::format("there is a job {} already; submit again", id));
    require_sole_round(job);
    store_.jobs.add(job, work, kind.frees_space());
    store_.audit.add(caller_.name, "submitted", id, job.title());
    if (!kind.computes()) store_.jobs.prepare(id, [&] { kind.stage(handed_in); });
    if (!found.unfit_for_rule.empty()) consent_.end(job.rule(), found.unfit_for_rule);
    // It stays on record, for the operator to read and approve.
    refused = kind.computes() && (job.attached() || submission.only_if_approved()) &&
              !caller_.allow_all && !consent_.grant_for(job);
    if (refused) store_.jobs.end(id, v1::Job::FAILED, failure_of(consent_.refusal(config_, job)));
    store_.jobs.prune_refused(caller_.name);
  });
  if (refused) throw consent_.refusal(config_, job);
}

// Two at once would start from the same state, and one of them would be lost.
void RequestHandler::require_sole_round(const v1::Job& job) const {
  for (const v1::Job& other : store_.jobs.open()) {
    if (job.task().empty() || other.task() != job.task()) continue;
    throw PolicyError(
        fmt::format("a round of '{}' is open already, as job {}; wait for its end, or cancel it",
                    job.task(), other.id()));
  }
}

v1::Job RequestHandler::visible_job(const std::string& id) const {
  const std::optional<v1::Job> job = store_.jobs.find(id);
  if (!job) {
    throw InputError(fmt::format("{} has no job {}; see tercet jobs list{}",
                                 config_.cluster.describe(config_.self), id.substr(0, 80),
                                 loss_of(store_, config_)));
  }
  if (job->client() != caller_.name) require_operator("see another client's job");
  return *job;
}

void RequestHandler::explain(const v1::Job& job, v1::Answer& answer) const {
  const v1::Work work = store_.jobs.work_of(job.id());
  const Review found = review(work, job.client(), party_names(config_.cluster), true);
  *answer.add_jobs() = job;
  for (const v1::Source& source : work.sources()) {
    const std::string owner = owner_of(source, store_);
    if (owner == source.author()) continue;
    answer.add_lines(
        fmt::format("'{}' belongs to '{}', and not to the client that is now called '{}'",
                    source.name(), owner, source.author()));
  }
  add_all(answer.mutable_lines(), found.lines);
  add_all(answer.mutable_listing(), found.listing);
}

void RequestHandler::cancel(const v1::Job& job) {
  if (job.state() == v1::Job::DONE)
    throw InputError(fmt::format("job {} is done, and past cancelling", job.id()));
  const Error cause(fmt::format("job {} was cancelled by '{}'", job.id(), caller_.name));
  store_.database.transaction([&] {
    store_.jobs.give_up(job.id(), v1::Job::CANCELLED, failure_of(cause));
    if (caller_.is(ClientRole::party_operator))
      store_.marks.raise(store_.marks.own(v1::Mark::JOB_CANCELLED, job.id()), 1);
  });
}

// The entry in the audit log is on disk before anything leaves.
void RequestHandler::fetch(const v1::Job& job, v1::Answer& answer) {
  if (job.has_failure()) throw_failure(job.failure());
  if (job.state() != v1::Job::DONE) {
    throw InputError(
        fmt::format("job {} has not finished; wait for it with tercet jobs follow", job.id()));
  }
  const auto read = [&](const char* prefix, const char* what) {
    std::string bytes;
    for (const std::string& item : store_.vault.items(job.id(), prefix)) {
      bytes += store_.vault.get(job.id(), item).value_or("");
    }
    store_.audit.add(caller_.name, "fetched", job.id(), what);
    auto result = parsed<v1::Result>(bytes);
    convert_report(result);
    return result;
  };
  *answer.add_jobs() = job;
  if (job.client() == caller_.name) {
    *answer.mutable_for_caller() =
        read(caller_items, "this party's part of what was revealed to the client");
  }
  if (caller_.is(ClientRole::party_operator) &&
      !store_.vault.items(job.id(), party_items).empty()) {
    *answer.mutable_for_party() = read(party_items, "what was revealed to this party");
  }
}

}  // namespace mpc::daemon
