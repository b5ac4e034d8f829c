#pragma once

#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "tercet/error.h"

namespace mpc::python {

/// Must be called as the module loads.
void note_main_thread();

/// Runs `work` without the GIL. After Ctrl-C it has a second to end by itself, so that a loop of
/// short runs keeps its session. Then it is cut short, and `on_cut` is called. Either way the
/// signal's exception is raised.
void run_blocking(const std::function<void()>& work, const std::function<void()>& on_cut);

template <class Work>
auto blocking(const Work& work, const std::function<void()>& on_cut = [] {}) {
  if constexpr (std::is_void_v<decltype(work())>) {
    run_blocking(work, on_cut);
  } else {
    std::optional<decltype(work())> result;
    run_blocking([&] { result.emplace(work()); }, on_cut);
    return *std::move(result);
  }
}

/// A session or a contributor, which Python may close, or try to use from two threads. The GIL
/// guards the members.
template <class T>
class Handle {
 public:
  explicit Handle(T held) : held_(std::move(held)) {}

  /// Returns `work(held)`, run by `blocking`.
  auto use(const auto& work) {
    const Busy busy(busy_);
    if (!held_) throw InputError(ending_);
    return blocking([&] { return work(*held_); },
                    [this] {
                      held_.reset();
                      ending_ = "this session was ended by an interrupt in mid-run; start another";
                    });
  }

  void close() {
    const Busy busy(busy_);
    blocking([this] { held_.reset(); });
  }

 private:
  class Busy {
   public:
    explicit Busy(bool& flag) : flag_(flag) {
      if (std::exchange(flag_, true))
        throw InputError("this session is busy; use it from one thread at a time");
    }
    Busy(const Busy&) = delete;
    Busy& operator=(const Busy&) = delete;
    ~Busy() { flag_ = false; }

   private:
    bool& flag_;
  };

  std::optional<T> held_;
  std::string ending_ = "this session is closed; use it inside its 'with' block";
  bool busy_ = false;
};

}  // namespace mpc::python
