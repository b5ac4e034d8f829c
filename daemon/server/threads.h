#pragma once

#include <cstddef>
#include <functional>
#include <future>
#include <list>
#include <mutex>

namespace mpc::daemon {

/// Threads that each do one thing and end.
class Threads {
 public:
  /// An exception that escapes `work` is logged.
  void start(std::function<void()> work);
  /// How many have not ended.
  std::size_t count();
  /// Waits for all of them, and for any that they start.
  void join();

 private:
  std::mutex mutex_;
  std::list<std::future<void>> threads_;
};

}  // namespace mpc::daemon
