#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>

#include "federated/contributor/worker.h"
#include "federated/stages/forms.h"

namespace mpc::federated {

/// Takes a session through one round of the map-reduce form. In a simulation the caller acts for
/// all three parties, and in a daemon for one.
class Round {
 public:
  /// All three must outlive it. It clears the totals.
  Round(Session& session, const Stages& stages, const Forms& forms);

  Broadcast broadcast();

  /// Adds one upload to the batch. `part` fills in the words of each party that the caller acts
  /// for.
  void add(const std::function<void(Party, std::span<std::int64_t>)>& part);
  /// Checks and adds up what is in the batch, as happens by itself when that is full.
  void flush();
  std::int64_t waiting() const { return waiting_; }
  std::int64_t valid() const { return valid_; }
  std::int64_t dropped() const { return dropped_; }
  /// Throws PolicyError if fewer than `least` were valid.
  void require_valid(std::int64_t least) const;

  /// In place of uploads. `fold` adds a party's own blocks to a total, and returns their number.
  void stream(const std::function<std::int64_t(Party, Words&)>& fold);

  /// Adds the noise, if there is any, and updates the state.
  Results release();

 private:
  Results run(const Program& program);
  void merge(const std::array<Words, 3>& partials);

  Session& session_;
  const Stages& stages_;
  const Forms& forms_;
  Cost cost_;
  std::array<Words, 3> batch_;
  std::int64_t waiting_ = 0;
  std::int64_t valid_ = 0;
  std::int64_t dropped_ = 0;
};

/// Throws InputError unless the stages suit a round of streams, or one of contributors.
void require_suitable(const Stages& stages, bool streams);

}  // namespace mpc::federated
