#include "daemon/jobs/coordinator.h"

#include <fmt/format.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "daemon/jobs/exchange.h"
#include "daemon/jobs/runner.h"
#include "daemon/server/caller.h"
#include "daemon/server/client_keys.h"
#include "daemon/server/health.h"
#include "daemon/server/request_handler.h"
#include "mpc/session/remote/party_wire.h"

namespace mpc::daemon {
namespace {

using namespace std::chrono_literals;
using Move = Decision::Move;
using Standing = v1::Standings::Standing;

// In seconds. A large upload reaches the parties one after another.
constexpr std::int64_t patience_with_the_absent = 3600;
constexpr std::int64_t patience_of_the_attached = 15;

}  // namespace

Coordinator::Coordinator(const Services& services, Threads& threads,
                         std::function<void(bool)> on_link)
    : services_(services),
      store_(services.store),
      consent_(store_),
      threads_(threads),
      on_link_(std::move(on_link)) {
  const std::shared_ptr<const PartyConfig> config = services_.settings.current();
  // Only party 0 gives up on a link by itself, and so learns more.
  problem_ = config->self == 0 ? "it has just started"
                               : fmt::format("no call has come from {} since it started",
                                             config->cluster.describe(config->self.previous()));
  const PeerError restarted(config->cluster.describe(config->self) + " was restarted; try again");
  try {
    consent_.end_unsafe_rules(party_names(config->cluster));
    for (const v1::Job& job : store_.jobs.open()) {
      store_.jobs.edit(job.id(), [](v1::Job& record) { record.set_running(false); });
      if (job.attached()) store_.jobs.give_up(job.id(), v1::Job::FAILED, failure_of(restarted));
    }
  } catch (const StoreError& error) {
    log_warning("store failed", {{"error", error.what()}});
  }
}

void Coordinator::run() {
  const bool leads = services_.settings.current()->self == 0;
  while (!stopping_) {
    try {
      const std::unique_ptr<Transport> links =
          leads ? services_.connector.join("control") : services_.connector.await("control", 500ms);
      if (links) serve(*links);
      if (const std::string problem = services_.connector.last_problem(); !problem.empty())
        record_link(problem);
    } catch (const std::exception& error) {
      record_link(error.what());
      std::this_thread::sleep_for(100ms);
    }
    try {
      tend_stranded_jobs(problem().value_or(""));
      publish_levels();
    } catch (const StoreError& error) {
      log_warning("store failed", {{"error", error.what()}});
    }
  }
}

std::optional<std::string> Coordinator::problem() {
  const std::scoped_lock lock(mutex_);
  return problem_;
}

std::optional<std::string> Coordinator::clock_problem() {
  const std::scoped_lock lock(mutex_);
  return clock_problem_;
}

PeerError Coordinator::unlinked(const std::string& problem) const {
  const std::shared_ptr<const PartyConfig> config = services_.settings.current();
  return PeerError{fmt::format("{} is not linked to the other two: {}",
                               config->cluster.describe(config->self), problem)};
}

void Coordinator::require_caught_up() {
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(patience_of_the_attached);
  while (!marks_.has_caught_up()) {
    if (stopping_ || Clock::now() > deadline) throw unlinked(problem().value_or(""));
    std::this_thread::sleep_for(10ms);
  }
}

void Coordinator::record_link(const std::optional<std::string>& problem) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(problem_, problem) == problem || stopping_) return;
  on_link_(!problem);
  problem ? log_warning("not linked", {{"error", *problem}}) : log_event("linked");
}

void Coordinator::tend_stranded_jobs(const std::string& problem) {
  const PeerError cause = unlinked(problem);
  const std::string note = fmt::format("{} a link: {}", waiting_for, cause.what());
  for (const v1::Job& job : store_.jobs.open()) {
    // What it last waited for may have happened since.
    if (!stopping_ && !job.attached() && job.note().starts_with(waiting_for) &&
        job.note() != note) {
      store_.jobs.edit(job.id(), [&](v1::Job& record) { record.set_note(note); });
    }
    if (!job.attached() || job.running() || now() - job.submitted() < patience_of_the_attached)
      continue;
    store_.jobs.give_up(job.id(), v1::Job::FAILED, failure_of(cause));
    store_.jobs.edit(job.id(), [&](v1::Job& record) {
      if (is_open(record.state())) record.set_note(cause.what());
    });
  }
}

void Coordinator::publish_levels() {
  const std::int64_t open = std::ssize(store_.jobs.open());
  const Validity validity = services_.settings.current()->identity.certificate().validity();
  const bool stores = !store_.database.disk_problem();
  const std::scoped_lock lock(mutex_);
  services_.metrics.set({!problem_ && !clock_problem_ && stores, open, std::ssize(running_),
                         services_.budget.used(), validity.until.time_since_epoch().count()});
}

// After a change here the others will soon change too, so party 0 asks often, and then less.
void Coordinator::serve(Transport& links) {
  marks_.start_link();
  for (auto pause = 1ms; !stopping_;) {
    const std::uint64_t seen = store_.database.changes();
    const bool caught_up = marks_.has_caught_up();
    cycle(links);
    if (caught_up) record_link(std::nullopt);
    publish_levels();
    if (links.self() != 0) continue;
    store_.database.await_change(seen, pause);
    pause = store_.database.changes() != seen ? 1ms : std::min(2 * pause, 250ms);
  }
}

// Each call of a client does this too, and is refused if it cannot.
void Coordinator::follow_clients() {
  const std::shared_ptr<const PartyConfig> config = services_.settings.current();
  if (std::exchange(followed_, config) == config) return;
  try {
    record_clients(services_);
  } catch (const StoreError& error) {
    log_warning("store failed", {{"error", error.what()}});
  }
}

// Returns the jobs that are open at any party, or none until the marks have all been told.
std::vector<std::string> Coordinator::exchange_bulletins(Transport& links) {
  v1::Bulletin own;
  for (const v1::Job& job : store_.jobs.open()) own.add_open_jobs(job.id());
  marks_.tell(own);
  own.set_time(now());
  const std::array<v1::Bulletin, 3> all = exchange(links, "list its open jobs", own);
  {
    const std::scoped_lock lock(mutex_);
    clock_problem_ = clock_error({all[0].time(), all[1].time(), all[2].time()}, links.self());
  }
  if (!marks_.hear(*services_.settings.current(), all)) {
    store_.database.nudge();
    return {};
  }
  std::vector<std::string> ids;
  std::set<std::string> seen;
  for (const v1::Bulletin& each : all) {
    for (const std::string& id : each.open_jobs()) {
      if (seen.insert(id).second) ids.push_back(id);
    }
  }
  return ids;
}

void Coordinator::cycle(Transport& links) {
  follow_clients();
  const std::vector<std::string> ids = exchange_bulletins(links);
  if (ids.empty()) return;

  const std::shared_ptr<const PartyConfig> config = services_.settings.current();
  v1::Standings own;
  for (const std::string& id : ids) *own.add_jobs() = standing_of(id, *config);
  own.set_last_sequence(store_.jobs.last_sequence());
  own.set_disk_fails(!marks_.is_current() || store_.database.disk_problem());
  own.set_free_memory(config->memory_budget - services_.budget.used());
  {
    const std::scoped_lock lock(mutex_);
    own.set_free_slots(config->max_jobs - std::ssize(running_));
    std::erase_if(resting_,
                  [&](const auto& entry) { return std::ranges::count(ids, entry.first) == 0; });
  }
  const std::array<v1::Standings, 3> all = exchange(links, "say how they stand", own);
  for (const Party party : all_parties) {
    if (std::ranges::equal(all.at(party.number()).jobs(), ids, {}, &Standing::id)) continue;
    throw PeerError(links.describe(party) + " spoke of other jobs; check which release it runs");
  }
  for (const Decision& decision :
       decide(all, {links.describe(0), links.describe(1), links.describe(2)})) {
    try {
      carry_out(decision);
    } catch (const StoreError& error) {
      // Commits must keep their order, so the rest wait for a later cycle too.
      log_warning("store failed", {{"job", decision.id}, {"error", error.what()}});
      std::this_thread::sleep_for(1s);
      return;
    }
  }
}

Standing Coordinator::standing_of(const std::string& id, const PartyConfig& config) {
  Standing standing;
  standing.set_id(id);
  {
    // First, since a job's thread writes its record before it stops running.
    const std::scoped_lock lock(mutex_);
    standing.set_running(running_.contains(id));
    standing.set_resting(resting_.contains(id) && Clock::now() < resting_.at(id).until);
  }
  const std::optional<v1::Job> job = store_.jobs.find(id);
  if (!job) return standing;
  standing.set_known(true);
  standing.set_known_to_all(job->known_to_all());
  standing.set_digest(job->digest());
  standing.set_state(job->state());
  if (job->has_failure()) *standing.mutable_failure() = job->failure();
  standing.set_sequence(job->sequence());
  standing.set_withdrawn(job->withdrawn());
  standing.set_overdue(now() - job->submitted() > patience_with_the_absent);
  standing.set_memory(job->memory());
  if (job->state() != v1::Job::WAITING || standing.running()) return standing;

  const std::optional<Caller> client = find_client(config, job->client());
  const std::optional<v1::Grant> grant = consent_.grant_for(*job);
  standing.set_approved(client && client->is(ClientRole::analyst) && (client->allow_all || grant));
  if (!client || !client->is(ClientRole::analyst)) {
    standing.set_obstacle("which does not admit the client as an analyst");
  } else if (!standing.approved()) {
    standing.set_obstacle(consent_.obstacle(*job));
  }
  if (const std::optional<std::string> clock = clock_problem(); clock && !standing.approved()) {
    *standing.mutable_obstacle() +=
        (standing.obstacle().empty() ? "whose clock is " : ", and whose clock is ") + *clock;
  }
  try {
    require_room(config, job->memory());
    if (job->attached() && !standing.approved()) throw consent_.refusal(config, *job);
  } catch (const Error& error) {
    standing.set_state(v1::Job::FAILED);
    *standing.mutable_failure() = failure_of(error);
  }
  return standing;
}

void Coordinator::carry_out(const Decision& decision) {
  const std::optional<v1::Job> job = store_.jobs.find(decision.id);
  if (!job || !is_open(job->state())) return;
  switch (decision.move) {
    case Move::wait:
      // A job has a note only if all three know it.
      if (decision.note.empty() || (decision.note == job->note() && job->known_to_all())) break;
      store_.jobs.edit(decision.id, [&](v1::Job& record) {
        record.set_note(decision.note);
        record.set_known_to_all(true);
      });
      break;
    case Move::start:
      start(decision.id);
      break;
    case Move::unprepare:
      store_.jobs.unprepare(decision.id);
      break;
    case Move::commit:
      if (job->state() != v1::Job::PREPARED) break;
      store_.jobs.commit(decision.id, decision.sequence);
      log_event("job done", {{"job", decision.id}});
      break;
    case Move::end:
      store_.jobs.end(decision.id, decision.state, decision.failure);
      break;
  }
}

// A job that has spent a run keeps its grant, and so resuming spends nothing.
void Coordinator::start(const std::string& id) {
  const std::shared_ptr<const PartyConfig> config = services_.settings.current();
  std::optional<v1::Job> started;
  store_.jobs.edit(id, [&](v1::Job& job) {
    if (job.state() != v1::Job::WAITING) return;
    const std::optional<Caller> client = find_client(*config, job.client());
    if (!client || !client->allow_all) {
      const std::optional<v1::Grant> grant = consent_.grant_for(job);
      if (!grant || (grant->id() != job.grant() && !consent_.spend(grant->id()))) return;
      job.set_grant(grant->id());
    }
    job.set_known_to_all(true);
    job.set_running(true);
    job.set_note("starting");
    started = job;
  });
  if (!started) return;

  const auto claim = std::make_shared<Budget::Claim>(services_.budget);
  claim->cover(started->memory(), config->memory_budget);
  const std::scoped_lock lock(mutex_);
  threads_.start([this, job = *started, claim] {
    const bool settled = attempt_job(services_, job, *claim);
    claim->release();
    const std::scoped_lock inner(mutex_);
    running_.erase(job.id());
    if (!settled) {
      Rest& rest = resting_[job.id()];
      rest.length = std::clamp<std::chrono::milliseconds>(2 * rest.length, 100ms, 10s);
      rest.until = Clock::now() + rest.length;
    }
    store_.database.nudge();
  });
  running_.insert(id);
}

}  // namespace mpc::daemon
