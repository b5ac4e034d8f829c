#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "daemon/store/store.h"

// How the three keep each other's marks, so that no one store's backup can undo a refusal.
namespace mpc::daemon {

/// Raises this party's copies of `marks`. If the store turns out to have forgotten something, this
/// does again what the marks record, and notes that the store was restored.
void adopt_marks(Store& store, const PartyConfig& config, std::vector<v1::Mark> marks);

/// Hands the marks of this party's own that rose after the place `since` to another party at once,
/// whether or not its own daemon runs. `warn` hears if neither could take them.
void deposit_marks(const Store& store, const PartyConfig& config, std::int64_t since,
                   const std::function<void(const std::string&)>& warn);

/// The marks' part in the cycles on the control links. A new link carries all of them, and then
/// each one that rises.
class MarkPool {
 public:
  explicit MarkPool(Store& store) : store_(store) {}

  void start_link() { told_ = 0; }
  void tell(v1::Bulletin& own);
  /// Returns whether all three have told all that they have.
  bool hear(const PartyConfig& config, const std::array<v1::Bulletin, 3>& bulletins);

  /// Whether this party has stored all that it has heard.
  bool is_current() const { return unstored_.empty(); }
  /// Whether that has been so, of all that the others have, since the daemon started. Until then
  /// the store may admit what was refused. Any thread may ask.
  bool has_caught_up() const { return caught_up_; }

 private:
  Store& store_;
  std::int64_t told_ = 0;
  std::vector<v1::Mark> unstored_;
  std::atomic<bool> caught_up_ = false;
};

}  // namespace mpc::daemon
