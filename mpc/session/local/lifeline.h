#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace mpc {

/// One end of the socket pair between a process and its child. It carries a few short messages, and
/// the kernel closes it however a process ends, so each can tell that the other has gone.
class Lifeline {
 public:
  /// Where a child finds its end.
  static constexpr int child_descriptor = 3;

  /// Two linked ends, which programs started later do not inherit.
  static std::pair<Lifeline, Lifeline> make_pair();
  /// The end that the parent gave this process, if it was given one.
  static std::optional<Lifeline> inherited();

  Lifeline(Lifeline&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  Lifeline& operator=(Lifeline&&) = delete;
  ~Lifeline();

  int descriptor() const { return descriptor_; }

  /// Sends a message that is not empty. If the other end has closed, `receive` shows it.
  void send(std::string_view message) const;
  /// Whether a message comes, or the other end closes, within `patience`.
  bool stirs_within(std::chrono::milliseconds patience) const;
  /// Waits for a message. None if the other end has closed.
  std::optional<std::string> receive() const;

 private:
  explicit Lifeline(int descriptor) : descriptor_(descriptor) {}

  int descriptor_;
};

}  // namespace mpc
