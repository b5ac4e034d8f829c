#include "daemon/jobs/mark_pool.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <limits>
#include <thread>

#include "client/daemon_client.h"
#include "daemon/consent/consent.h"
#include "daemon/server/telemetry.h"
#include "mpc/cluster/admitted_clients.h"
#include "mpc/session/remote/party_wire.h"

namespace mpc::daemon {
namespace {

constexpr std::int64_t marks_in_a_bulletin = 1000;
constexpr const char* the_others = "the other parties";

// A party that is prepared may simply have yet to hear of a commit.
bool shows_loss(const Store& store, const v1::Mark& mark) {
  return store.marks.is_own(mark) ||
         (mark.kind() == v1::Mark::COMMITS &&
          std::ranges::count(store.jobs.open(), v1::Job::PREPARED, &v1::Job::state) == 0);
}

// The backup may have held party.toml too. Until that is put right the mark is not stored, and so
// no work is admitted.
void remove_again(const PartyConfig& config, const v1::Mark& mark) try {
  for (const AdmittedClient& client : list_clients(config.file)) {
    if (client.name == mark.name() && client.certificate.fingerprint() == mark.part())
      remove_client(config.file, client.name, mark.part());
  }
} catch (const Error& error) {
  throw StoreError(fmt::format(
      "the client '{}' was removed after this backup was made, and must be removed again: {}",
      mark.name(), error.what()));
}

void do_again(Store& store, const PartyConfig& config, const v1::Mark& mark) {
  if (mark.kind() == v1::Mark::SOURCE_ENDED &&
      store.catalog.erase_version(mark.name(), mark.part())) {
    store.audit.add(the_others, "removed", "",
                    fmt::format("'{}', version {}", mark.name(), mark.part()));
  }
  if (!store.marks.is_own(mark)) return;
  if (mark.kind() == v1::Mark::APPROVALS_ENDED || mark.kind() == v1::Mark::RUNS_SPENT) {
    if (const std::optional<v1::Grant> ended = Consent(store).catch_up(mark.name()))
      store.audit.add(the_others, "revoked", ended->job(), ended->title());
  } else if (mark.kind() == v1::Mark::ENROLMENTS_ENDED) {
    for (const std::string& name : store.roster.remove_ended(mark)) {
      store.audit.add(the_others, "removed", "",
                      fmt::format("'{}' from the population '{}'", name, mark.name()));
    }
  } else if (mark.kind() == v1::Mark::CLIENT_REMOVED && mark.value() % 2 == 1) {
    remove_again(config, mark);
  } else if (mark.kind() == v1::Mark::JOB_CANCELLED) {
    store.jobs.give_up(mark.name(), v1::Job::CANCELLED,
                       failure_of(Error("job " + mark.name() + " was cancelled by an operator")));
  }
}

}  // namespace

void adopt_marks(Store& store, const PartyConfig& config, std::vector<v1::Mark> marks) {
  const auto is_news = [&](const v1::Mark& mark) { return mark.value() > store.marks.value(mark); };
  if (std::ranges::none_of(marks, is_news)) return;
  store.database.transaction([&] {
    const bool restored = std::ranges::any_of(
        marks, [&](const v1::Mark& mark) { return is_news(mark) && shows_loss(store, mark); });
    if (restored) {
      const std::string what =
          "this store has been restored from a backup or wiped; what was revoked, removed or spent "
          "since stays so";
      store.audit.add(the_others, "restored", "", what);
      log_warning("store restored", {{"detail", what}});
    }
    // The two others may hold different values of one mark, and only the higher is true.
    std::ranges::stable_sort(marks, std::greater(), &v1::Mark::value);
    for (const v1::Mark& mark : marks) {
      if (!is_news(mark)) continue;
      store.marks.raise(mark, mark.value());
      do_again(store, config, mark);
    }
    if (restored) store.marks.raise(store.marks.own(v1::Mark::RESTORED), now());
  });
}

void deposit_marks(const Store& store, const PartyConfig& config, std::int64_t since,
                   const std::function<void(const std::string&)>& warn) {
  v1::Question question;
  for (const v1::Mark& mark : store.marks.after(since, std::numeric_limits<std::int64_t>::max())) {
    if (store.marks.is_own(mark)) *question.mutable_keep()->add_marks() = mark;
  }
  if (!question.has_keep()) return;
  DaemonClient others(config.cluster, config.identity);
  for (const Party party : {config.self.next(), config.self.previous()}) {
    if (!others.ask_each({party}, [&](Party) { return question; })[0].has_failure()) return;
  }
  warn(fmt::format(
      "this is in force at {}, but no other party could be told. Its daemon tells them once it is "
      "linked; if its store is restored before that, give this command again",
      config.cluster.describe(config.self)));
}

void MarkPool::tell(v1::Bulletin& own) {
  const std::vector<v1::Mark> marks = store_.marks.after(told_, marks_in_a_bulletin);
  own.mutable_marks()->Add(marks.begin(), marks.end());
  own.set_more_marks(std::ssize(marks) == marks_in_a_bulletin);
}

bool MarkPool::hear(const PartyConfig& config, const std::array<v1::Bulletin, 3>& bulletins) {
  for (const v1::Bulletin& bulletin : bulletins)
    unstored_.insert(unstored_.end(), bulletin.marks().begin(), bulletin.marks().end());
  const bool all_told = std::ranges::none_of(bulletins, &v1::Bulletin::more_marks);
  try {
    adopt_marks(store_, config, unstored_);
    unstored_.clear();
    if (all_told && !caught_up_.exchange(true)) {
      // So that even a backup after which nothing else happened is known for one.
      const v1::Mark starts = store_.marks.own(v1::Mark::STARTS);
      store_.marks.raise(starts, store_.marks.value(starts) + 1);
    }
  } catch (const StoreError& error) {
    log_warning("store failed", {{"error", error.what()}});
    std::this_thread::sleep_for(std::chrono::seconds(1));
  }
  return all_told;
}

}  // namespace mpc::daemon
