#pragma once

#include <exception>
#include <functional>

namespace mpc {

/// What an interrupted call throws. It is no Error, so nothing takes it for a failure to handle.
/// The parties may then disagree on the states, and the session must be ended.
struct Interrupted : std::exception {
  const char* what() const noexcept override { return "the caller interrupted it"; }
};

/// While this lives, calls on this thread ask `wanted` often, as they compute or wait.
class Interruptible {
 public:
  explicit Interruptible(std::function<bool()> wanted);
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;
  ~Interruptible();

  /// Whether this thread has one that has not fired.
  static bool is_armed();
  /// Throws Interrupted if that is wanted, but only once, so that cleaning up can wait in peace.
  static void check();

 private:
  std::function<bool()> wanted_;
  Interruptible* outer_;
};

}  // namespace mpc
