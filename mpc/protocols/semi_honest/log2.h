#pragma once

#include "mpc/core/shares.h"
#include "mpc/protocols/scheduler/channel.h"

namespace mpc {

/// floor(log2(x)) for x in [1, 2^width), and 0 for 0. The width is at least 2.
Task<Replicated<u64>> highest_bit(Channel channel, Replicated<u248> x, int width);

/// log2(x) * 2^55, within 1e-8 * 2^55, for x in [2^least, 2^width) with least < width <= 62. For
/// any other the result means nothing. At width 62, 4263 bits and 15 rounds; at width 24, 2688 bits
/// and 12 rounds.
Task<Additive<u64>> log2(Channel channel, Replicated<u64> x, int width, int least = 0);

}  // namespace mpc
