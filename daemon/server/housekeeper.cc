#include "daemon/server/housekeeper.h"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "daemon/server/telemetry.h"

namespace mpc::daemon {

Housekeeper::Housekeeper(Store& store) : store_(store) {
  tend(true);
  thread_ = std::jthread([this](const std::stop_token& stop) {
    std::mutex mutex;
    std::condition_variable_any stopped;
    std::unique_lock lock(mutex);
    for (std::int64_t second = 1;; ++second) {
      stopped.wait_for(lock, stop, std::chrono::seconds(1), [] { return false; });
      if (stop.stop_requested()) return;
      tend(second % 5 == 0);
    }
  });
}

void Housekeeper::tend(bool sweeps) {
  try {
    store_.database.probe();
    if (!sweeps) return;
    store_.sweep();
    last_failure_.clear();
  } catch (const Error& error) {
    if (std::exchange(last_failure_, error.what()) != error.what())
      log_warning("store not swept", {{"error", error.what()}});
  }
}

}  // namespace mpc::daemon
