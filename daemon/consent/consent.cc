#include "daemon/consent/consent.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "daemon/consent/review.h"
#include "daemon/jobs/digests.h"
#include "daemon/jobs/job_kind.h"
#include "daemon/server/health.h"

namespace mpc::daemon {
namespace {

bool is_in_force(const v1::Grant& grant) {
  return !grant.revoked() && (grant.expires() == 0 || now() < grant.expires());
}

bool is_usable(const v1::Grant& grant) {
  return is_in_force(grant) && grant.spent() < grant.runs();
}

void check(const v1::Question::Approve& order, const v1::Job& job) {
  if (order.runs() < 1 || order.runs() > 1'000'000'000) {
    throw InputError(fmt::format("--runs is {}, but must be from 1 to 1000000000", order.runs()));
  }
  if (order.expires() != 0 && order.expires() <= now()) {
    throw InputError(
        fmt::format("--until is in the past: the clock of this party says {}; give a later day, or "
                    "set the clock",
                    day_of(now())));
  }
  if (!order.standing()) return;
  if (job.rule().empty()) {
    throw InputError(
        fmt::format("job {} is not a train, a predict or a describe, which are all that a standing "
                    "rule admits; approve it "
                    "without --standing",
                    job.id()));
  }
  if (order.expires() == 0)
    throw InputError("a standing rule needs an end; add --until YYYY-MM-DD");
  if (order.min_group() < 1) throw InputError("--min-group must be at least 1");
}

}  // namespace

std::optional<v1::Grant> Consent::find(const std::string& id) const {
  const auto rows = store_.database.run("SELECT record FROM grants WHERE id = ?", {id});
  return rows.empty() ? std::nullopt : std::optional(parsed<v1::Grant>(rows[0][0]));
}

void Consent::put(const v1::Grant& grant) {
  const std::string record = grant.SerializeAsString();
  store_.database.run("REPLACE INTO grants VALUES (?, ?, ?)",
                      {grant.id(), grant.client(), Database::Blob{record}});
  store_.marks.record(grant);
}

// One that replaces another is a new edition, so that a backup cannot bring the other back.
void Consent::continue_from_earlier(v1::Grant& grant) const {
  const Marks& marks = store_.marks;
  const std::optional<v1::Grant> earlier = find(grant.id());
  grant.set_edition(earlier && !earlier->revoked()
                        ? earlier->edition() + 1
                        : marks.value(marks.own(v1::Mark::APPROVALS_ENDED, grant.id())));
  grant.set_spent(marks.value(marks.own(v1::Mark::RUNS_SPENT, grant.id())));
}

std::optional<v1::Grant> Consent::catch_up(const std::string& id) {
  std::optional<v1::Grant> grant = find(id);
  if (!grant) {
    const std::vector<v1::Grant> all = list();
    const auto renamed = std::ranges::find(all, id, &v1::Grant::former_id);
    if (id.empty() || renamed == all.end()) return std::nullopt;
    grant = *renamed;
  }
  const Marks& marks = store_.marks;
  const bool ends =
      !grant->revoked() && grant->edition() < marks.value(marks.own(v1::Mark::APPROVALS_ENDED, id));
  if (ends) grant->set_revoked(true);
  grant->set_spent(std::max(grant->spent(), marks.value(marks.own(v1::Mark::RUNS_SPENT, id))));
  put(*grant);
  return ends ? grant : std::nullopt;
}

v1::Grant Consent::approve(const std::string& who, const v1::Question::Approve& order,
                           const analytics::PartyNames& names) {
  v1::Grant grant;
  store_.database.transaction([&] {
    const v1::Work work = store_.jobs.work_of(order.job());
    const v1::Job job = store_.jobs.find(order.job()).value();
    if (job.digest().empty() || !kind_of(work).computes()) {
      throw InputError(fmt::format("job {} is not one that waits for approval", job.id()));
    }
    check(order, job);
    if (order.standing()) {
      const std::string objection = review(work, job.client(), names).unfit_for_rule;
      if (!objection.empty()) throw InputError(objection);
    }
    grant.set_id(order.standing() ? job.rule() : job.digest());
    grant.set_client(job.client());
    grant.set_job(job.id());
    grant.set_title(job.title());
    grant.set_standing(order.standing());
    continue_from_earlier(grant);
    grant.set_runs(grant.spent() + order.runs());
    grant.set_expires(order.expires());
    if (order.standing()) grant.set_min_group(order.min_group());
    for (const std::string& part : kind_of(work).parts(work)) grant.add_covers(part);
    put(grant);
    store_.audit.add(
        who, order.standing() ? "made a rule" : "approved", job.id(),
        fmt::format("{} run(s) by '{}' of: {}", order.runs(), job.client(), job.title()));
  });
  return grant;
}

std::vector<v1::Grant> Consent::revoke(const std::string& who, const std::string& job) {
  std::vector<v1::Grant> revoked;
  store_.database.transaction([&] {
    const v1::Job record = store_.jobs.find(job).value_or(v1::Job());
    for (v1::Grant& grant : list()) {
      const bool concerned = grant.job() == job || grant.id() == record.digest() ||
                             grant.id() == record.rule() || grant.id() == record.grant();
      if (!concerned || grant.revoked()) continue;
      revoke_grant(who, grant);
      revoked.push_back(grant);
    }
  });
  if (!revoked.empty()) return revoked;
  throw InputError(fmt::format("no approval or rule admits job {}; see tercet approvals", job));
}

void Consent::revoke_grant(const std::string& who, v1::Grant& grant) {
  grant.set_revoked(true);
  put(grant);
  store_.audit.add(who, "revoked", grant.job(),
                   grant.title() + (grant.note().empty() ? "" : ": " + grant.note()));
}

void Consent::end(const std::string& grant, const std::string& why) {
  store_.database.transaction([&] {
    std::optional<v1::Grant> found = find(grant);
    if (!found || found->revoked()) return;
    found->set_note(why);
    revoke_grant("the daemon", *found);
  });
}

// The work that a rule was made from may have been forgotten, or be refused by now. The rule is
// then ended by the next job that it would admit, if there is one.
void Consent::end_unsafe_rules(const analytics::PartyNames& names) {
  std::vector<v1::Job> jobs = store_.jobs.open();
  for (const v1::Grant& grant : list()) {
    if (grant.standing()) jobs.push_back(store_.jobs.find(grant.job()).value_or(v1::Job()));
  }
  for (const v1::Job& job : jobs) {
    if (!holds(job.rule())) continue;
    std::string objection;
    try {
      objection = review(store_.jobs.work_of(job.id()), job.client(), names).unfit_for_rule;
    } catch (const Error&) {
      continue;
    }
    if (!objection.empty()) end(job.rule(), objection);
  }
}

std::vector<v1::Grant> Consent::list() const {
  return parsed<v1::Grant>(store_.database.run("SELECT record FROM grants ORDER BY rowid"));
}

std::optional<v1::Grant> Consent::grant_for(const v1::Job& job) const {
  if (holds(job.grant())) return find(job.grant());
  for (const std::string& id : {job.digest(), job.rule()}) {
    std::optional<v1::Grant> grant = find(id);
    if (grant && grant->client() == job.client() && is_usable(*grant) &&
        (!grant->standing() || job.rows() >= grant->min_group()))
      return grant;
  }
  return std::nullopt;
}

std::optional<v1::Grant> Consent::grant_covering(const std::string& client,
                                                 const std::vector<std::string>& parts) const {
  for (const v1::Grant& grant : parsed<v1::Grant>(store_.database.run(
           "SELECT record FROM grants WHERE client = ? ORDER BY rowid DESC", {client}))) {
    if (is_usable(grant) && covers(grant, parts)) return grant;
  }
  return std::nullopt;
}

bool Consent::holds(const std::string& grant) const {
  const std::optional<v1::Grant> found = find(grant);
  return found && is_in_force(*found);
}

std::int64_t Consent::least_rows(const std::string& grant) const {
  return find(grant).value_or(v1::Grant()).min_group();
}

bool Consent::spend(const std::string& grant) {
  bool allowed = false;
  store_.database.transaction([&] {
    v1::Grant record = find(grant).value();
    allowed = is_usable(record);
    if (!allowed) return;
    record.set_spent(record.spent() + 1);
    put(record);
  });
  return allowed;
}

std::string Consent::note_on(const v1::Job& job) const {
  for (const std::string& id : {job.digest(), job.rule()}) {
    if (const std::optional<v1::Grant> grant = find(id); grant && !grant->note().empty())
      return grant->note();
  }
  return "";
}

PolicyError Consent::refusal(const PartyConfig& config, const v1::Job& job) const {
  std::string cause =
      job.rule().empty()
          ? ", or its approval is spent or has expired"
          : ", or its approval is spent or has expired, or its rule has a larger --min-group";
  if (const std::string note = note_on(job); !note.empty())
    cause = ". Its approval has ended: " + note;
  return PolicyError{
      fmt::format("{0} has not approved this{2}. Each operator who has yet to approve must read "
                  "'tercet explain {1} --config party.toml' and run 'tercet approve {1} --config "
                  "party.toml'; then try again",
                  config.cluster.describe(config.self), job.id(), cause)};
}

std::string Consent::obstacle(const v1::Job& job) const {
  if (const std::string note = note_on(job); !note.empty())
    return fmt::format("whose approval has ended ({})", note);
  const std::optional<v1::Grant> rule = find(job.rule());
  if (!rule || rule->revoked()) return "";
  return "whose rule is spent or has expired, or asks for more rows or a larger --min-group";
}

std::string part_of(const google::protobuf::Message& action_or_source) {
  return digest_of(std::string(action_or_source.GetTypeName()), action_or_source);
}

std::vector<std::string> parts_of(const v1::Work& session) {
  std::vector<std::string> parts;
  for (const v1::Source& source : session.sources()) parts.push_back(part_of(source));
  for (const v1::Script::Action& action : session.session().actions())
    parts.push_back(part_of(action));
  return parts;
}

bool covers(const v1::Grant& grant, const std::vector<std::string>& parts) {
  const std::set<std::string> covered(grant.covers().begin(), grant.covers().end());
  return std::ranges::all_of(parts,
                             [&](const std::string& part) { return covered.contains(part); });
}

RangeError ending_approval(const RangeError& error) {
  return RangeError{fmt::format("{}. A failed range check ends the approval", error.what())};
}

}  // namespace mpc::daemon
