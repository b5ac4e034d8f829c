#pragma once

#include "mpc/core/shares.h"
#include "mpc/protocols/scheduler/channel.h"

namespace mpc {

/// floor(x / 2^bits) modulo 2^64, for 1 <= bits <= 184. Only the highest `read` of the bits that go
/// are looked at, which may take less than 2^(1 - read) from the quotient before it is rounded.
/// 258 bits, and about five for each that is read.
Task<Replicated<u64>> floor_quotient(Channel channel, Replicated<u248> x, int bits, int read);

}  // namespace mpc
