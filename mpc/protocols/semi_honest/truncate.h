#pragma once

#include "mpc/core/shares.h"
#include "mpc/protocols/scheduler/channel.h"

namespace mpc {

/// z / 2^f, fused with resharing. In a ring of w bits, for 1 <= f <= w - 3 and
/// |z| <= 2^(w-2) - 2^f, the result is always the floor or the ceiling, without bias, and exact on
/// multiples of 2^f. 3w + 2f bits, two rounds.
template <Word W>
Task<Replicated<W>> truncate(Channel channel, Additive<W> z, int f);

/// The same for any z, but right only modulo 2^ring, with ring <= 64 - f. 3 ring + f bits.
Task<Replicated<u64>> truncate_low(Channel channel, Additive<u64> z, int f, int ring);

/// The same signed value modulo 2^bits, of an x that is right modulo 2^from and smaller than a
/// quarter of that. 4 bits - 3 from bits, two rounds.
template <Word W = u128>
Task<Replicated<W>> extend(Channel channel, Replicated<u64> x, int bits = word_bits<W>,
                           int from = 64);

}  // namespace mpc
