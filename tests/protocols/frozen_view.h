#pragma once

#include <functional>
#include <utility>

#include "mpc/core/random_stream.h"
#include "mpc/protocols/channel.h"

namespace mpc::testing {

/// The frozen-view test. It fixes every input share and the two keys of one party, runs a protocol
/// many times while only the third key varies, and asks whether the bits which that party receives
/// look uniform: none biased, no two correlated, and no affine relation over GF(2). Ordinary
/// randomness tests miss a missing pad, because shares look random already.
class FrozenView {
 public:
  /// Draws its input shares from `inputs`, which repeats in each run. Every message must be whole
  /// bytes, and a party must receive fewer than 900 bits.
  using Protocol = std::function<Task<void>(Channel channel, RandomStream& inputs)>;

  explicit FrozenView(Protocol protocol) : protocol_(std::move(protocol)) {}

  /// Whether every party's view is uniform, in each of several frozen states.
  bool hides_everything() const;
  /// How many pads the protocol draws, and for how many of them zeroing it fails the test.
  struct Removals {
    int pads = 0;
    int caught = 0;
  };
  Removals remove_each_pad() const;

 private:
  struct Outcome {
    bool uniform;
    int pads;
  };
  Outcome observe(Party receiver, int state, int removed_pad) const;

  Protocol protocol_;
};

}  // namespace mpc::testing
