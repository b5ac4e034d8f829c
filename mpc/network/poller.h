#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>
#include <thread>
#include <vector>

#include "mpc/network/stream.h"

namespace mpc {

/// Whether this process was forked from one that had a Poller. It then shares its parent's sockets,
/// and lacks the threads that serve them.
bool has_inherited_network();
/// Throws InputError if so.
void require_own_network();

/// Moves the bytes of some streams on their user's own thread: a hand-over between threads would
/// double the time of a round. While that thread is busy elsewhere a stand-in polls for it, so that
/// peers still hear from this process and queued bytes keep moving.
class Poller {
 public:
  enum class Event : std::uint8_t {
    none,  ///< The time ran out.
    idle,  ///< Something happened that changes nothing, such as an idle pulse.
    news,
  };
  /// Handles what comes next on the streams, and waits for at most that long.
  using NextEvent = std::function<Event(std::chrono::milliseconds)>;

  Poller(NextEvent next_event, std::chrono::milliseconds silence_limit);
  Poller(const Poller&) = delete;
  Poller& operator=(const Poller&) = delete;
  /// Closes every stream. The turn must not be held.
  ~Poller();

  /// Keeps the stand-in out. Needed for the members below, and for those of the streams.
  [[nodiscard]] std::unique_lock<std::mutex> turn();

  /// Keeps a stream's pulse going.
  void track(const std::shared_ptr<Stream>& stream);
  /// Handles one event, and returns false if no news came within `patience`. On a slow link a
  /// message takes long to complete, so it also returns true each second while one is arriving,
  /// here or at the other end of a stream.
  bool poll(std::chrono::milliseconds patience);
  /// Sets what runs after each event with news, on the polling thread and within its turn.
  void after_each_event(std::function<void()> react);

 private:
  using Clock = std::chrono::steady_clock;

  bool poll_uninterrupted(std::chrono::milliseconds patience);
  bool pulse(Clock::time_point now);
  void for_each_stream(const std::function<void(Stream&)>& visit) const;
  void stand_in(const std::stop_token& stop);

  NextEvent next_event_;
  std::chrono::milliseconds pulse_interval_;
  std::atomic<std::uint64_t> turns_ = 0;  // How often the turn has been asked for.
  std::mutex mutex_;                      // The turn, which guards what follows.
  std::vector<std::weak_ptr<Stream>> streams_;
  std::function<void()> react_;
  Clock::time_point next_pulse_;
  bool polled_ = false;
  std::jthread stand_in_;
};

}  // namespace mpc
