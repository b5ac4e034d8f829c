#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <vector>

#include "mpc/core/random_stream.h"
#include "mpc/protocols/scheduler/channel.h"

namespace mpc::testing {

/// The frozen-view test. It fixes every input share and the two keys of one party, runs a protocol
/// many times while only the third key varies, and asks whether the bits which that party receives
/// look uniform: none biased, and none correlated with a bit that the party has received or sent
/// before, or an affine function of such bits over GF(2). What it sends counts because that is a
/// nonlinear function of its view which a peer's unpadded summand would match. Ordinary randomness
/// tests miss a missing pad, because shares look random already.
class FrozenView {
 public:
  /// Draws its input shares from `inputs`, which repeats in each run. There can be 2048 runs, and
  /// must be 64 more than the bits that one party sends and receives.
  using Protocol = std::function<Task<void>(Channel channel, RandomStream& inputs)>;

  explicit FrozenView(Protocol protocol, std::size_t runs = 1024);

  /// How many bits the test judges: all that are sent, but for the zeros that fill a message's last
  /// byte. Those are told by staying zero when every key and every input share varies.
  std::size_t bits() const;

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
  std::size_t runs_;
  /// For each party, which of the bits that it sends and receives are judged.
  std::array<std::vector<bool>, 3> judged_;
};

}  // namespace mpc::testing
