#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "tercet/cost.h"

namespace mpc {

/// Divides one party's time, and everyone's bytes and rounds, among numbered accounts.
class Meter {
 public:
  /// The clock starts now, on the last account.
  explicit Meter(std::size_t accounts) : costs_(accounts), current_(accounts - 1) {}

  std::size_t current() const { return current_; }
  /// Time from now on goes to `account`.
  void switch_to(std::size_t account) {
    const Clock::time_point then = std::exchange(since_, Clock::now());
    costs_[std::exchange(current_, account)].seconds +=
        std::chrono::duration<double>(since_ - then).count();
  }

  void add_bytes(std::size_t account, std::int64_t bytes) { costs_[account].bytes += bytes; }
  void add_round(std::size_t account) { ++costs_[account].rounds; }

  /// Each account, up to now.
  const std::vector<Cost>& read() {
    switch_to(current_);
    return costs_;
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::vector<Cost> costs_;
  std::size_t current_;
  Clock::time_point since_ = Clock::now();
};

}  // namespace mpc
