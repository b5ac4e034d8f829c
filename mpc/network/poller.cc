#include "mpc/network/poller.h"

#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <utility>

#include "mpc/core/forking.h"
#include "mpc/core/interruption.h"

namespace mpc {
namespace {

std::atomic<int> open_pollers = 0;
bool inherited_poller = false;
[[maybe_unused]] const int watches_forks =
    pthread_atfork(nullptr, nullptr, [] { inherited_poller = open_pollers > 0; });

}  // namespace

using namespace std::chrono_literals;

bool has_inherited_network() { return inherited_poller; }

void require_own_network() {
  if (inherited_poller) refuse_after_fork("use the network if its parent had a connection open");
}

Poller::Poller(NextEvent next_event, std::chrono::milliseconds silence_limit)
    : next_event_(std::move(next_event)),
      pulse_interval_(silence_limit / pulses_in_a_silence_limit),
      stand_in_([this](const std::stop_token& stop) { stand_in(stop); }) {
  ++open_pollers;
}

Poller::~Poller() {
  turns_.fetch_add(1);
  stand_in_ = {};
  for_each_stream(&Stream::close);
  --open_pollers;
}

std::unique_lock<std::mutex> Poller::turn() {
  require_own_network();
  turns_.fetch_add(1);
  return std::unique_lock(mutex_);
}

void Poller::track(const std::shared_ptr<Stream>& stream) {
  std::erase_if(streams_, [](const std::weak_ptr<Stream>& old) { return old.expired(); });
  streams_.emplace_back(stream);
}

bool Poller::poll(std::chrono::milliseconds patience) {
  constexpr auto slice = 50ms;
  for (; patience > 0ms && Interruptible::is_armed(); patience -= slice) {
    Interruptible::check();
    if (poll_uninterrupted(std::min(patience, slice))) return true;
  }
  return poll_uninterrupted(patience);
}

void Poller::after_each_event(std::function<void()> react) { react_ = std::move(react); }

bool Poller::poll_uninterrupted(std::chrono::milliseconds patience) {
  polled_ = true;
  Clock::time_point now = Clock::now();
  for (const Clock::time_point deadline = now + patience;; now = Clock::now()) {
    if (now >= next_pulse_ && pulse(now)) return true;
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(std::min(deadline, next_pulse_) - now);
    const Event event = next_event_(std::max(left, 0ms));
    if (event == Event::none && deadline <= next_pulse_) return false;
    if (event == Event::news) {
      if (react_) react_();
      return true;
    }
  }
}

// Returns whether a message is arriving, which the peers are told too: they may be waiting for what
// follows from it.
bool Poller::pulse(Clock::time_point now) {
  next_pulse_ = now + pulse_interval_;
  bool arriving = false;
  for_each_stream([&](Stream& stream) { arriving = arriving || stream.is_receiving(); });
  for_each_stream([&](Stream& stream) { stream.pulse(arriving); });
  return arriving;
}

void Poller::for_each_stream(const std::function<void(Stream&)>& visit) const {
  for (const std::weak_ptr<Stream>& tracked : streams_) {
    if (const std::shared_ptr<Stream> stream = tracked.lock()) visit(*stream);
  }
}

// Polls whenever nobody else has for a while, until things are quiet or the turn is wanted.
void Poller::stand_in(const std::stop_token& stop) {
  std::mutex sleep_mutex;
  std::unique_lock sleeping(sleep_mutex);
  std::condition_variable_any alarm;
  while (!alarm.wait_for(sleeping, stop, 50ms, [&] { return stop.stop_requested(); })) {
    const std::uint64_t turns = turns_.load();
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || std::exchange(polled_, false)) continue;
    try {
      for (auto patience = 0ms; turns_.load() == turns && poll(patience);) patience = 2ms;
    } catch (const std::exception&) {
      // Out of memory, so bytes may be missing. Both ends see a lost link.
      for_each_stream(&Stream::close);
    }
    polled_ = false;
  }
}

}  // namespace mpc
