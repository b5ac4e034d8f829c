#pragma once

#include "mpc/core/shares.h"
#include "mpc/protocols/scheduler/channel.h"

namespace mpc {

/// Opens [z != 0] to all three parties, and nothing else about z. 18 elements, three rounds.
Task<Buffer<u64>> open_nonzero(Channel channel, Additive<u64> z);

}  // namespace mpc
