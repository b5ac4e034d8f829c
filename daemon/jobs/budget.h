#pragma once

#include <algorithm>
#include <cstdint>
#include <mutex>

namespace mpc::daemon {

/// The bytes of memory that are set aside, of a party's budget.
class Budget {
 public:
  /// One user's part, which is given back when this ends.
  class Claim {
   public:
    explicit Claim(Budget& budget) : budget_(budget) {}
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim() { release(); }

    /// Grows it to at least `bytes`, unless that would take the total past `limit`.
    bool cover(std::int64_t bytes, std::int64_t limit) {
      const std::scoped_lock lock(budget_.mutex_);
      const std::int64_t more = std::max<std::int64_t>(bytes - bytes_, 0);
      if (more > 0 && more > limit - budget_.used_) return false;
      budget_.used_ += more;
      bytes_ += more;
      return true;
    }

    void release() {
      const std::scoped_lock lock(budget_.mutex_);
      budget_.used_ -= bytes_;
      bytes_ = 0;
    }

   private:
    Budget& budget_;
    std::int64_t bytes_ = 0;
  };

  std::int64_t used() {
    const std::scoped_lock lock(mutex_);
    return used_;
  }

 private:
  std::mutex mutex_;
  std::int64_t used_ = 0;
};

}  // namespace mpc::daemon
