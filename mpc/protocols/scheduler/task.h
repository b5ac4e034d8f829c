#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <type_traits>
#include <utility>

// GCC 12 miscompiles capturing lambdas that are coroutines, and braced temporaries inside co_await.
// So a coroutine is a plain function, takes its parameters by value, and awaits named locals.
namespace mpc {

/// Resumes a stack of coroutines one after another. Symmetric transfer would do the same, but
/// overflows the machine stack in unoptimised builds.
struct Trampoline {
  std::coroutine_handle<> next;
  std::exception_ptr error;

  /// Runs until the stack finishes or waits for something else, and throws what it threw.
  void run() {
    while (next) {
      std::exchange(next, nullptr).resume();
      if (error) std::rethrow_exception(error);
    }
  }
};

namespace detail {

struct PromiseBase {
  Trampoline* trampoline = nullptr;
  std::coroutine_handle<> caller;

  std::suspend_always initial_suspend() const { return {}; }
  std::suspend_always final_suspend() const noexcept {
    trampoline->next = caller;
    return {};
  }
  void unhandled_exception() const { trampoline->error = std::current_exception(); }
};

template <class T>
struct Promise : PromiseBase {
  std::optional<T> result;
  void return_value(T value) { result = std::move(value); }
};

template <>
struct Promise<void> : PromiseBase {
  void return_void() const {}
};

}  // namespace detail

/// A protocol that has not started. Awaiting it runs it. An exception ends the whole run.
template <class T>
class [[nodiscard]] Task {
 public:
  using Result = T;

  struct promise_type : detail::Promise<T> {
    Task get_return_object() { return Task(Handle::from_promise(*this)); }
  };

  Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Task& operator=(Task&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Task() {
    if (handle_) handle_.destroy();
  }

  /// Makes this the next coroutine that `trampoline` runs, and `caller` the one after it ends.
  void start(Trampoline& trampoline, std::coroutine_handle<> caller = nullptr) const {
    handle_.promise().trampoline = &trampoline;
    handle_.promise().caller = caller;
    trampoline.next = handle_;
  }

  bool await_ready() const { return false; }
  template <class Promise>
  void await_suspend(std::coroutine_handle<Promise> caller) const {
    start(*caller.promise().trampoline, caller);
  }
  T await_resume() const {
    if constexpr (!std::is_void_v<T>) return std::move(*handle_.promise().result);
  }

 private:
  using Handle = std::coroutine_handle<promise_type>;

  explicit Task(Handle handle) : handle_(handle) {}

  Handle handle_;
};

}  // namespace mpc
