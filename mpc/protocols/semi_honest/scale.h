#pragma once

#include "mpc/core/ratio.h"
#include "mpc/core/shares.h"
#include "mpc/protocols/scheduler/channel.h"
#include "mpc/protocols/semi_honest/split.h"

namespace mpc {

/// x times a public number, for |x| < 2^(w-2) in a ring of w bits: the floor or the ceiling of the
/// exact product, modulo 2^64. `factors` has one for each element, or one for all. 64 bits, one
/// round. The result is additive, so that a sum of scaled values is reshared once.
template <Word W>
Task<Additive<u64>> scale(Channel channel, Split<W> x, Buffer<Ratio> factors);

}  // namespace mpc
