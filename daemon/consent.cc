#include "daemon/consent.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "daemon/digests.h"
#include "daemon/health.h"

namespace mpc::daemon {
namespace {

bool is_usable(const v1::Grant& grant) {
  return !grant.revoked() && grant.spent() < grant.runs() &&
         (grant.expires() == 0 || now() < grant.expires());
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
  if (!grant) return std::nullopt;
  const Marks& marks = store_.marks;
  const bool ends =
      !grant->revoked() && grant->edition() < marks.value(marks.own(v1::Mark::APPROVALS_ENDED, id));
  if (ends) grant->set_revoked(true);
  grant->set_spent(marks.value(marks.own(v1::Mark::RUNS_SPENT, id)));
  put(*grant);
  return ends ? grant : std::nullopt;
}

v1::Grant Consent::approve(const std::string& who, const v1::Question::Approve& order) {
  v1::Grant grant;
  store_.database.transaction([&] {
    const v1::Work work = store_.jobs.work_of(order.job());
    const v1::Job job = store_.jobs.find(order.job()).value();
    if (job.digest().empty() || work.has_store() || work.has_remove()) {
      throw InputError(fmt::format("job {} is not one that waits for approval", job.id()));
    }
    check(order, job);
    grant.set_id(order.standing() ? job.rule() : job.digest());
    grant.set_client(job.client());
    grant.set_job(job.id());
    grant.set_title(job.title());
    grant.set_standing(order.standing());
    continue_from_earlier(grant);
    grant.set_runs(grant.spent() + order.runs());
    grant.set_expires(order.expires());
    if (order.standing()) grant.set_min_group(order.min_group());
    if (work.has_session()) {
      for (const std::string& part : parts_of(work)) grant.add_covers(part);
    }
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
      grant.set_revoked(true);
      put(grant);
      store_.audit.add(who, "revoked", grant.job(), grant.title());
      revoked.push_back(grant);
    }
  });
  if (!revoked.empty()) return revoked;
  throw InputError(fmt::format("no approval or rule admits job {}; see tercet approvals", job));
}

std::vector<v1::Grant> Consent::list() const {
  return parsed<v1::Grant>(store_.database.run("SELECT record FROM grants ORDER BY rowid"));
}

std::optional<v1::Grant> Consent::grant_for(const v1::Job& job) const {
  if (holds(job.grant())) return find(job.grant());
  for (const std::string& id : {job.digest(), job.rule()}) {
    std::optional<v1::Grant> grant = find(id);
    if (grant && is_usable(*grant) && (!grant->standing() || job.rows() >= grant->min_group()))
      return grant;
  }
  return std::nullopt;
}

std::optional<v1::Grant> Consent::grant_covering(const std::string& client,
                                                 const std::vector<std::string>& parts) const {
  for (const v1::Grant& grant : parsed<v1::Grant>(store_.database.run(
           "SELECT record FROM grants WHERE client = ? ORDER BY rowid DESC", {client}))) {
    const std::set<std::string> covered(grant.covers().begin(), grant.covers().end());
    const auto is_covered = [&](const std::string& part) { return covered.contains(part); };
    if (is_usable(grant) && std::ranges::all_of(parts, is_covered)) return grant;
  }
  return std::nullopt;
}

bool Consent::holds(const std::string& grant) const {
  const std::optional<v1::Grant> found = find(grant);
  return found && !found->revoked();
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

PolicyError unapproved(const PartyConfig& config, const v1::Job& job) {
  return PolicyError{
      fmt::format("{0} has not approved this, or its approval is spent{2}. Each operator who has "
                  "yet to approve must read 'tercet explain {1} --config party.toml' and run "
                  "'tercet approve {1} --config party.toml'; then try again",
                  config.cluster.describe(config.self), job.id(),
                  job.rule().empty() ? "" : ", or its rule has a larger --min-group")};
}

}  // namespace mpc::daemon
