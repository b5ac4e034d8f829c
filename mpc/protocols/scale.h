#pragma once

#include "mpc/core/ratio.h"
#include "mpc/core/shares.h"
#include "mpc/protocols/channel.h"
#include "mpc/protocols/split.h"

namespace mpc {

/// x times a public number, for |x| < 2^62: the floor or the ceiling of the exact product, whenever
/// that fits the ring. `factors` has one for each element, or one for all. 256 bits, two rounds.
Task<Replicated<u64>> scale(Channel channel, Split<u64> x, Buffer<Ratio> factors);

}  // namespace mpc
