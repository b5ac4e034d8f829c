#include "mpc/core/kernels/workers.h"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

namespace mpc {
namespace {

thread_local Workers* current_workers = nullptr;

}  // namespace

class Workers::Pool {
 public:
  explicit Pool(std::size_t threads) : threads_(threads) {}
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  ~Pool() {
    {
      const std::scoped_lock lock(mutex_);
      stopping_ = true;
    }
    changed_.notify_all();
  }

  /// Only for the thread that calls `run`.
  std::size_t available() const { return task_ == nullptr ? threads_ : 1; }

  void run(std::size_t count, const std::function<void(std::size_t)>& task) {
    hire(std::min(count, threads_) - 1);
    std::unique_lock lock(mutex_);
    task_ = &task;
    waiting_ = count;
    changed_.notify_all();
    work(lock);
    changed_.wait(lock, [&] { return running_ == 0; });
    task_ = nullptr;
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  }

 private:
  void hire(std::size_t count) {
    try {
      while (helpers_.size() < count) helpers_.emplace_back([this] { help(); });
    } catch (const std::system_error&) {
      threads_ = helpers_.size() + 1;  // The system allows no more.
    }
  }

  void help() {
    std::unique_lock lock(mutex_);
    while (!stopping_) {
      work(lock);
      changed_.notify_all();
      changed_.wait(lock, [&] { return stopping_ || waiting_ > 0; });
    }
  }

  void work(std::unique_lock<std::mutex>& lock) {
    while (waiting_ > 0) {
      const std::size_t index = --waiting_;
      ++running_;
      lock.unlock();
      std::exception_ptr error;
      try {
        (*task_)(index);
      } catch (...) {
        error = std::current_exception();
      }
      lock.lock();
      --running_;
      if (!error) continue;
      error_ = std::move(error);
      waiting_ = 0;
    }
  }

  std::size_t threads_;
  std::mutex mutex_;
  std::condition_variable changed_;
  const std::function<void(std::size_t)>* task_ = nullptr;
  std::size_t waiting_ = 0;
  std::size_t running_ = 0;
  std::exception_ptr error_;
  bool stopping_ = false;
  std::vector<std::jthread> helpers_;  // Last, so that they are joined first.
};

int threads_for(int parties) {
  static const auto cores = static_cast<int>(std::thread::hardware_concurrency());
  return std::clamp(cores / parties, 1, 16);
}

Workers::Workers(int threads)
    : pool_(std::make_unique<Pool>(threads)), outer_(std::exchange(current_workers, this)) {}

Workers::~Workers() { current_workers = outer_; }

std::size_t Workers::available() {
  return current_workers == nullptr ? 1 : current_workers->pool_->available();
}

void Workers::in_parallel(std::size_t count, const std::function<void(std::size_t)>& task) {
  if (count > 1 && available() > 1) {
    current_workers->pool_->run(count, task);
    return;
  }
  for (std::size_t i = 0; i < count; ++i) task(i);
}

}  // namespace mpc
