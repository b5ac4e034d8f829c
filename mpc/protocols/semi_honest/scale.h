#pragma once

#include "mpc/core/ratio.h"
#include "mpc/core/shares.h"
#include "mpc/protocols/scheduler/channel.h"

namespace mpc {

/// x times a public number, for |x| < 2^(w-2) in a ring of w bits: the floor or the ceiling of the
/// exact product, modulo 2^64. `factors` has one for each element, or one for all. 64 bits and one
/// round, and for additive shares two elements more. The result is additive, so that a sum of
/// scaled values is reshared once.
template <template <Word> class Shares, Word W>
Task<Additive<u64>> scale(Channel channel, Shares<W> x, Buffer<Ratio> factors);

}  // namespace mpc
