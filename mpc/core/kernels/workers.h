#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace mpc {

/// This process's cores, or its share of them among `parties`; from 1 to 16.
int threads_for(int parties);

/// While it lives, `in_parallel` on this thread uses up to `threads` threads, this one among them.
/// The others start when first needed.
class Workers {
 public:
  explicit Workers(int threads);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  /// How many threads `in_parallel` can use here: one without workers, and inside its own tasks.
  static std::size_t available();

  /// Runs task(i) for each i below `count`, in any order. If any throws, this throws one of their
  /// exceptions, once no task is running.
  static void in_parallel(std::size_t count, const std::function<void(std::size_t)>& task);

 private:
  class Pool;

  std::unique_ptr<Pool> pool_;
  Workers* outer_;
};

}  // namespace mpc
