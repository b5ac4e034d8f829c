#pragma once

#include <vector>

#include "mpc/core/shares.h"
#include "mpc/protocols/scheduler/channel.h"

namespace mpc {

/// The greatest of the `parts`, element by element. Their differences must fit `width` signed bits.
/// It compares every pair at once, and so takes the rounds of one `relu`, and one more for each
/// factor of three in the number of parts.
Task<Replicated<u64>> greatest(Channel channel, std::vector<Replicated<u64>> parts, int width);

}  // namespace mpc
