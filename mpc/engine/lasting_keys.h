#pragma once

#include <optional>
#include <span>

#include "mpc/engine/engine.h"
#include "mpc/graph/node.h"
#include "mpc/protocols/scheduler/scheduler.h"

namespace mpc {

/// One party's keys for the draws that outlast a run: one with each neighbour, and a coin. They are
/// held as a state, so that a job which resumes from its states has the same draws.
class LastingKeys {
 public:
  /// The name of that state, which no program can have.
  static constexpr const char* state_name = "";

  /// Draws them from the streams of a run. `draws`, if given, is the coin.
  LastingKeys(const Streams& streams, const std::optional<StreamKey>& draws);
  /// None unless `held` came from `held()`.
  static std::optional<LastingKeys> from(const Held& held);

  Held held() const;
  std::span<const std::byte> coin() const;
  /// The key of the order that a node of ranks names, as `HiddenPermutation` takes it.
  Replicated<u64> order_key(const Node& ranks) const;

 private:
  explicit LastingKeys(Replicated<u64> words) : words_(std::move(words)) {}

  /// Each component is the key of the two parties that hold it, and then the coin.
  Replicated<u64> words_;
};

}  // namespace mpc
