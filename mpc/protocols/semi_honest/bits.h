#pragma once

#include <span>
#include <vector>

#include "mpc/protocols/scheduler/channel.h"
#include "mpc/protocols/semi_honest/bit_planes.h"
#include "mpc/protocols/semi_honest/split.h"

// Shared bits, and their way back into arithmetic. Sums of bits are XOR.
namespace mpc {

/// Each bit is the sum of the three parties' parts.
struct AdditiveBits {
  BitPlanes part;
};

/// Each bit is e + sigma, where A and B both hold e and D holds sigma.
struct SplitBits {
  BitPlanes part;
};

/// The lowest bits of an integer's summands add up to its own.
inline AdditiveBits parity(const Additive<u64>& z) { return {to_planes(z.part, 1)}; }

/// D gives A and B additive shares of its bits, which B has after a round. One bit.
inline BitPlanes deal(Channel channel, const BitPlanes& values) {
  return channel.transfer(Role::dealer, Role::b, values);
}

/// Swap for bits. Two bits, one round.
class BitSwap {
 public:
  BitSwap(Channel channel, const AdditiveBits& bits);

  /// At D at once, so that it can deal in the same round; at A and B after the round.
  SplitBits result() const;
  /// A's or B's own pad. If D's part was zero, these are additive shares of sigma.
  const BitPlanes& pad() const { return role_ == Role::a ? a_to_b_ : b_to_a_; }

 private:
  Role role_;
  BitPlanes summand_;
  BitPlanes a_to_b_;
  BitPlanes b_to_a_;
};

/// Each plane as the integers 0 and 1. An element and two bits a plane, one round.
template <Word W = u64>
Task<std::vector<Halves<W>>> to_integers(Channel channel, AdditiveBits bits);

/// Adds each of those integers, times its weight, to `sum`. No communication.
void add_weighted(std::span<const Halves<u64>> integers, std::span<const u64> weights,
                  const Halves<u64>& sum);

/// x where the bit, of one plane, is set, and 0 elsewhere, modulo 2^ring. Two elements and two
/// bits, one round.
template <Word W>
Task<Halves<W>> select(Channel channel, AdditiveBits bit, Replicated<W> x, int ring = word_bits<W>);

}  // namespace mpc
