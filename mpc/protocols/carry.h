#pragma once

#include "mpc/protocols/bits.h"

namespace mpc {

/// The carry out of the low `width` bits of m + lambda, as one plane. `summand` has the bits of m
/// at A and B, and those of lambda at D. For 63 bits it takes 298 bits and four rounds.
Task<AdditiveBits> carry(Channel channel, BitPlanes summand, int width);

}  // namespace mpc
