#pragma once

#include "mpc/core/shares.h"
#include "mpc/protocols/scheduler/channel.h"
#include "mpc/protocols/semi_honest/bits.h"
#include "mpc/protocols/semi_honest/split.h"

// Each of these needs -2^(width-1) <= x < 2^(width-1), with 1 <= width <= word_bits, and reads only
// the low `width` bits. So the difference of two w-bit values takes width w + 1. The costs given
// are for width 64; narrower is cheaper, by about five bits for each bit.
namespace mpc {

/// [x < 0] as one plane of bits. 298 bits, four rounds.
template <Word W>
Task<AdditiveBits> sign_bit(Channel channel, Split<W> x, int width);

/// [x < 0] as an integer. 492 bits, six rounds.
template <Word W>
Task<Replicated<u64>> negative(Channel channel, Replicated<W> x, int width);

/// The same as summands, which is enough for counting. 364 bits, five rounds.
template <Word W>
Task<Additive<u64>> negative_additive(Channel channel, Replicated<W> x, int width);

/// An integer that is odd just where x < 0, for the cost of `sign_bit`.
template <Word W>
Task<Additive<u64>> odd_if_negative(Channel channel, Replicated<W> x, int width);

/// max(x, 0). 556 bits, six rounds.
template <Word W>
Task<Replicated<W>> relu(Channel channel, Replicated<W> x, int width);

/// x where `bit` is odd, and 0 elsewhere, modulo 2^ring. Four elements and two bits, two rounds.
template <Word W>
Task<Replicated<W>> times_bit(Channel channel, Additive<u64> bit, Replicated<W> x,
                              int ring = word_bits<W>);

/// The same as summands. Two elements and two bits, one round.
Task<Additive<u64>> times_bit_additive(Channel channel, Additive<u64> bit, Replicated<u64> x);

}  // namespace mpc
