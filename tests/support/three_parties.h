#pragma once

#include <gtest/gtest.h>

#include <array>
#include <functional>
#include <vector>

#include "mpc/protocols/scheduler/channel.h"
#include "mpc/protocols/scheduler/scheduler.h"
#include "support/streams.h"
#include "support/wiretap.h"

namespace mpc::testing {

/// Runs protocols on three threads, without a session.
class ThreeParties {
 public:
  /// Key i is held by parties i and i - 1, and key 3 is the coin.
  using Keys = std::function<std::unique_ptr<RandomStream>(int key)>;

  explicit ThreeParties(Keys keys) : keys_(std::move(keys)) {}
  /// With seeded keys, and with pads on the wrap boundaries if asked.
  explicit ThreeParties(std::uint64_t seed = 1, bool on_boundaries = false);

  void schedule(const std::function<void(Scheduler&)>& spawn_tasks);

  /// What protocol(channel) returns at each party, when `dealer` deals.
  template <class Protocol, class Result = typename std::invoke_result_t<Protocol, Channel>::Result>
  std::array<Result, 3> run(Protocol protocol, Party dealer = 0) {
    std::array<Result, 3> results;
    schedule([&](Scheduler& scheduler) {
      for (int i = 0; i < dealer.number(); ++i) scheduler.spawn(nothing);
      scheduler.spawn([&](Channel channel) {
        return store(protocol(channel), &results[channel.self().number()]);
      });
    });
    return results;
  }

  /// Of the last run.
  const Wiretap& wiretap() const { return wiretap_; }
  std::int64_t rounds() const { return rounds_; }

  static Task<void> nothing(Channel /*channel*/) { co_return; }
  template <class T>
  static Task<void> store(Task<T> task, T* result) {
    *result = co_await task;
  }

 private:
  Keys keys_;
  Wiretap wiretap_;
  std::int64_t rounds_ = 0;
};

template <Word W>
Buffer<W> buffer_of(const std::vector<W>& values) {
  const Buffer<W> buffer(values.size());
  std::ranges::copy(values, buffer.begin());
  return buffer;
}

/// Three components that add up to given values; the first two come from `random`.
template <Word W>
class Sharing {
 public:
  Sharing(const std::vector<W>& values, RandomStream& random)
      : parts_{random.words<W>(values.size()), random.words<W>(values.size())} {
    parts_[2] =
        map([](W x, W a, W b) { return x - a - b; }, buffer_of(values), parts_[0], parts_[1]);
  }

  Additive<W> additive(Channel channel) const { return {parts_[channel.self().number()]}; }
  Replicated<W> replicated(Channel channel) const {
    return {parts_[channel.self().number()], parts_[channel.self().next().number()]};
  }

 private:
  std::array<Buffer<W>, 3> parts_;
};

template <Word W>
std::vector<W> opened(const std::array<Additive<W>, 3>& shares) {
  const Buffer<W> sum =
      map([](W a, W b, W c) { return a + b + c; }, shares[0].part, shares[1].part, shares[2].part);
  return {sum.begin(), sum.end()};
}

/// Also checks that both holders of each component agree on it.
template <Word W>
std::vector<W> opened(const std::array<Replicated<W>, 3>& shares) {
  for (int i = 0; i < 3; ++i) {
    EXPECT_TRUE(std::ranges::equal(shares[i].second, shares[(i + 1) % 3].first));
  }
  return opened<W>({as_additive(shares[0]), as_additive(shares[1]), as_additive(shares[2])});
}

}  // namespace mpc::testing
