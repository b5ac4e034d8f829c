#pragma once

#include <cstdint>
#include <filesystem>

namespace mpc::daemon {

/// A file that holds disk space back. When the disk is full it is lent to one small change at a
/// time, so that an operator can still revoke and remove, and a client fetch.
class Reserve {
 public:
  explicit Reserve(const std::filesystem::path& folder) : file_(folder / "reserve") {}

  /// The bytes that are free beside a whole reserve. It may be negative.
  std::int64_t spare() const;
  /// Gives its space up if little else is free, and returns whether it did.
  bool lend() const;
  /// Takes back as much as it can.
  void refill() const;

 private:
  std::int64_t free_bytes() const;
  std::int64_t held_bytes() const;

  std::filesystem::path file_;
};

}  // namespace mpc::daemon
