#pragma once

#include "mpc/core/shares.h"
#include "mpc/protocols/scheduler/channel.h"

namespace mpc {

/// max(z / 2^f, 0), rounded as `truncate` rounds and for the same z and f. The rounded value must
/// fit `width` signed bits, at most 64 - f. At width 47 and f = 17 it takes 702 bits and six
/// rounds, where truncating first takes eight.
Task<Replicated<u64>> truncate_relu(Channel channel, Additive<u64> z, int f, int width);

}  // namespace mpc
