#include "daemon/server/threads.h"

#include <thread>
#include <utility>

#include "daemon/server/telemetry.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace mpc::daemon {

void Threads::start(std::function<void()> work) {
  count();
  const std::scoped_lock lock(mutex_);
  threads_.push_back(std::async(std::launch::async, [work = std::move(work)]() mutable {
    try {
      std::exchange(work, nullptr)();  // What it holds goes with it, and not with the future.
    } catch (const std::exception& error) {
      log_warning("thread failed", {{"error", error.what()}});
    }
#ifdef __GLIBC__
    // Otherwise glibc keeps every page that any job has touched.
    malloc_trim(0);
#endif
  }));
}

std::size_t Threads::count() {
  const std::scoped_lock lock(mutex_);
  threads_.remove_if([](const std::future<void>& thread) {
    return thread.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  return threads_.size();
}

void Threads::join() {
  while (count() > 0) std::this_thread::sleep_for(std::chrono::milliseconds(5));
}

}  // namespace mpc::daemon
