#pragma once

#include "mpc/core/shares.h"
#include "mpc/protocols/scheduler/channel.h"

namespace mpc {

/// z / 2^f, fused with resharing. In a ring of w bits, for 1 <= f <= w - 3 and
/// |z| <= 2^(w-2) - 2^f, the result is always the floor or the ceiling, without bias, and exact on
/// multiples of 2^f. 3w + 2f bits, two rounds.
template <Word W>
Task<Replicated<W>> truncate(Channel channel, Additive<W> z, int f);

/// The same signed value modulo 2^bits, for |x| < 2^62. It sends four times as many bits, less 192,
/// in two rounds.
template <Word W = u128>
Task<Replicated<W>> extend(Channel channel, Replicated<u64> x, int bits = word_bits<W>);

}  // namespace mpc
