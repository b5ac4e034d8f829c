#include "daemon/jobs/decisions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace mpc::daemon {
namespace {

namespace v1 = tercet::v1;
using Move = Decision::Move;
using Standing = v1::Standings::Standing;

class Cycle {
 public:
  Cycle(const std::array<v1::Standings, 3>& standings, const std::array<std::string, 3>& parties)
      : standings_(standings),
        parties_(parties),
        memory_(standings[0].free_memory()),
        slots_(standings[0].free_slots()) {
    for (const v1::Standings& each : standings) {
      memory_ = std::min(memory_, each.free_memory());
      slots_ = std::min(slots_, each.free_slots());
      sequence_ = std::max(sequence_, each.last_sequence());
    }
  }

  Decision decide(int position) {
    for (std::size_t i = 0; i < job_.size(); ++i) job_.at(i) = standings_.at(i).jobs(position);
    Decision decision = choose();
    decision.id = job_[0].id();
    return decision;
  }

 private:
  static Decision wait(std::string note) { return {.id = {}, .note = std::move(note)}; }

  static Decision end(v1::Job::State state, v1::Reply::Failure::Kind kind,
                      const std::string& message) {
    Decision decision{.id = {}, .move = Move::end, .state = state};
    decision.failure.set_kind(kind);
    decision.failure.set_message(message);
    return decision;
  }

  // The parties of whom `test` holds, in words.
  template <class Test>
  std::string those(Test test) const {
    std::vector<std::string> names;
    for (std::size_t i = 0; i < job_.size(); ++i) {
      const std::string& obstacle = job_.at(i).obstacle();
      if (test(job_.at(i)))
        names.push_back(parties_.at(i) + (obstacle.empty() ? "" : ", " + obstacle));
    }
    return fmt::format("{}", fmt::join(names, " and "));
  }

  Decision choose() {
    const auto is_prepared = [](const Standing& s) { return s.state() == v1::Job::PREPARED; };
    if (const auto* done = std::ranges::find(job_, v1::Job::DONE, &Standing::state);
        done != job_.end()) {
      // A party that is not prepared has had its store put back to an earlier day.
      if (!std::ranges::any_of(job_, is_prepared)) {
        return end(v1::Job::FAILED, v1::Reply::Failure::PEER,
                   "the job ended before this party's store was restored");
      }
      return {.id = {}, .move = Move::commit, .sequence = done->sequence()};
    }
    const auto cause = [](const Standing& s) {
      return s.has_failure() ? 1 + (s.failure().kind() != v1::Reply::Failure::PEER ? 1 : 0) : 0;
    };
    if (const Standing& failed = *std::ranges::max_element(job_, {}, cause); failed.has_failure()) {
      return end(failed.state(), failed.failure().kind(), failed.failure().message());
    }
    const std::string absent = those([](const Standing& s) { return !s.known(); });
    const auto differs = [&](const Standing& s) { return s.digest() != job_[0].digest(); };
    if (absent.empty() && std::ranges::any_of(job_, differs)) {
      return end(v1::Job::FAILED, v1::Reply::Failure::POLICY,
                 "the parties were given different jobs under one id, or know its client by "
                 "different names");
    }
    if (std::ranges::all_of(job_, is_prepared))
      return {.id = {}, .move = Move::commit, .sequence = ++sequence_};
    if (std::ranges::any_of(job_, &Standing::running)) return wait("");
    if (std::ranges::any_of(job_, &Standing::withdrawn)) {
      return end(v1::Job::CANCELLED, v1::Reply::Failure::OTHER,
                 "the job was cancelled, and nothing was stored");
    }
    if (!absent.empty()) {
      if (std::ranges::any_of(job_, &Standing::known_to_all)) {
        return end(v1::Job::FAILED, v1::Reply::Failure::PEER,
                   absent +
                       " has lost the job, since its store was restored from a backup or wiped; "
                       "submit it again");
      }
      if (!std::ranges::any_of(job_, &Standing::overdue)) return wait("");
      return end(v1::Job::FAILED, v1::Reply::Failure::PEER,
                 absent + " never got the job; submit it again");
    }
    if (std::ranges::any_of(job_, is_prepared)) return {.id = {}, .move = Move::unprepare};
    return admit();
  }

  // In party 0's order. A job that does not fit holds back later ones, so it is not starved.
  Decision admit() {
    const std::string against = those([](const Standing& s) { return !s.approved(); });
    if (!against.empty()) return wait(fmt::format("{} approval by {}", waiting_for, against));
    for (std::size_t i = 0; i < standings_.size(); ++i) {
      if (!standings_.at(i).disk_fails()) continue;
      return wait(fmt::format("{} {}, whose disk is full or fails", waiting_for, parties_.at(i)));
    }
    if (std::ranges::any_of(job_, &Standing::resting)) return wait("");
    const std::int64_t memory = std::ranges::max_element(job_, {}, &Standing::memory)->memory();
    if (slots_ <= 0 || memory > memory_) {
      slots_ = 0;
      return wait(fmt::format("{} other jobs to end", waiting_for));
    }
    --slots_;
    memory_ -= memory;
    return {.id = {}, .move = Move::start};
  }

  const std::array<v1::Standings, 3>& standings_;
  const std::array<std::string, 3>& parties_;
  std::array<Standing, 3> job_;
  std::int64_t memory_;
  std::int64_t slots_;
  std::int64_t sequence_ = 0;
};

}  // namespace

std::vector<Decision> decide(const std::array<v1::Standings, 3>& standings,
                             const std::array<std::string, 3>& parties) {
  Cycle cycle(standings, parties);
  std::vector<Decision> decisions;
  decisions.reserve(standings[0].jobs_size());
  for (int i = 0; i < standings[0].jobs_size(); ++i) decisions.push_back(cycle.decide(i));
  // Two jobs may write one name, so all three commit in one order.
  std::ranges::stable_sort(decisions, {}, &Decision::sequence);
  return decisions;
}

}  // namespace mpc::daemon
