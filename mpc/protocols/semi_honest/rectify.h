#pragma once

#include "mpc/core/shares.h"
#include "mpc/protocols/scheduler/channel.h"
#include "mpc/protocols/semi_honest/bits.h"

namespace mpc {

struct Rectified {
  Replicated<u64> value;
  AdditiveBits positive;
};

/// max(z / 2^f, 0), rounded as `truncate` rounds and for the same z and f. The rounded value less 1
/// must fit `width` signed bits, at most 64 - f. At width 47 and f = 17 it takes 702 bits and six
/// rounds, where truncating first takes eight.
Task<Rectified> truncate_relu(Channel channel, Additive<u64> z, int f, int width);

/// z / 2^f, rounded in the same way, where `bit` is odd, and 0 elsewhere. 450 + 2f bits, two
/// rounds.
Task<Replicated<u64>> truncate_select(Channel channel, Additive<u64> bit, Additive<u64> z, int f);

}  // namespace mpc
