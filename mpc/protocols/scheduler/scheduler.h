#pragma once

#include <coroutine>
#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "mpc/core/random_stream.h"
#include "mpc/network/transport.h"
#include "mpc/protocols/scheduler/mailbox.h"
#include "mpc/protocols/scheduler/task.h"

namespace mpc {

class Channel;
class Meter;
class Scheduler;

/// The randomness of one task at one party.
struct Streams {
  std::unique_ptr<RandomStream> with_next;
  std::unique_ptr<RandomStream> with_previous;
  /// Known to all three, so never a pad.
  std::unique_ptr<RandomStream> coin;

  Streams fork() const { return {with_next->fork(), with_previous->fork(), coin->fork()}; }
};

/// One task and its place in the schedule. Only Scheduler and Channel touch it.
struct Strand {
  Scheduler* scheduler;
  Strand* parent;
  Streams streams;
  Party dealer;
  /// Where a meter counts it.
  std::size_t account;
  std::list<Strand>::iterator position{};
  std::optional<Task<void>> task{};
  Trampoline trampoline{};
  std::coroutine_handle<> parked{};
  Mailbox::Position awaited{};
  /// The rounds on the longest path of messages that leads to where it is.
  std::int64_t rounds = 0;

  struct Children {
    std::function<Task<void>(Channel, std::size_t)> start{};
    std::size_t count = 0;
    std::size_t together = 0;
    std::size_t started = 0;
    std::size_t ended = 0;
    /// The most that one had when it ended.
    std::int64_t rounds = 0;
  };
  Children children{};
};

/// Runs tasks in lockstep with the other two parties. It resumes every task that can go on, sends
/// what they wrote in combined frames, and then resumes each task as its messages arrive. So
/// independent tasks share rounds. The order follows from the program alone, never from timing, and
/// is therefore the same at all three parties.
///
/// Many children start a few in each pass, as many as the transport wants in flight. Like a window
/// in TCP, that paces the messages and adds no round: rounds count messages that need one another.
class Scheduler {
 public:
  /// With a meter, each task is charged to the account that was current when it was added.
  Scheduler(Transport& transport, Streams streams, Meter* meter = nullptr);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler() = default;

  /// Adds the task that `start` returns. A running task may call this too. The new one follows on
  /// from the caller's rounds, or from `after` if that is more.
  void spawn(const std::function<Task<void>(Channel)>& start, std::int64_t after = 0);
  /// Returns when every task has finished. `each_pass` runs between sending and receiving.
  void run(const std::function<void()>& each_pass = {});

  Party self() const { return self_; }
  /// What all three parties have sent.
  std::int64_t bytes() const { return bytes_; }
  std::int64_t rounds() const { return rounds_; }
  /// Those of the running task, or all if none is running.
  std::int64_t rounds_so_far() const { return running_ != nullptr ? running_->rounds : rounds_; }

 private:
  friend class Channel;

  void add(Strand* parent, Party dealer, std::int64_t after,
           const std::function<Task<void>(Channel)>& start);
  void start_children(Strand& parent);
  void await_round(Strand& strand);
  void run_ready();
  void end(Strand& strand);

  Transport* transport_;
  Party self_;
  Streams streams_;
  Mailbox mailbox_;
  Meter* meter_;
  Party next_dealer_ = 0;
  std::list<Strand> strands_;
  std::deque<Strand*> ready_;
  const Strand* running_ = nullptr;
  std::vector<Strand*> next_pass_;
  /// Each account and round that the meter has counted.
  std::set<std::pair<std::size_t, std::int64_t>> metered_;
  std::int64_t bytes_ = 0;
  std::int64_t rounds_ = 0;
};

}  // namespace mpc
