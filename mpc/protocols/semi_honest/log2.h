#pragma once

#include "mpc/core/shares.h"
#include "mpc/protocols/scheduler/channel.h"

namespace mpc {

/// x = 2^exponent * (1 + fraction / 2^fraction_bits).
struct Normalized {
  Additive<u64> exponent;
  Replicated<u64> fraction;
  int fraction_bits;
};

/// For x in [1, 2^width), with 1 <= width <= 62. The fraction is rounded if it has more than 30
/// bits, and may then reach 1.
Task<Normalized> normalize(Channel channel, Replicated<u64> x, int width);

/// floor(log2(x)) for x in [1, 2^width), and 0 for 0. The width is at least 2.
Task<Replicated<u64>> highest_bit(Channel channel, Replicated<u248> x, int width);

/// log2(x) * 2^55, within 1e-8 * 2^55, for the same x. For any other the result means nothing.
/// At width 62, 4263 bits and 15 rounds; at width 24, 2688 bits and 12 rounds.
Task<Additive<u64>> log2(Channel channel, Replicated<u64> x, int width);

}  // namespace mpc
