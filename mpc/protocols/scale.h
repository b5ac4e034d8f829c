#pragma once

#include "mpc/core/ratio.h"
#include "mpc/core/shares.h"
#include "mpc/protocols/channel.h"
#include "mpc/protocols/split.h"

namespace mpc {

/// x times a public number, for |x| < 2^(w-2) in a ring of w bits: the floor or the ceiling of the
/// exact product, modulo 2^64. `factors` has one for each element, or one for all. 256 bits, two
/// rounds.
template <Word W>
Task<Replicated<u64>> scale(Channel channel, Split<W> x, Buffer<Ratio> factors);

}  // namespace mpc
