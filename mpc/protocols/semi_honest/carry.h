#pragma once

#include "mpc/protocols/semi_honest/bits.h"

namespace mpc {

/// The carry out of the low `width` bits of m + lambda, as one plane. `summand` has the bits of m
/// at A and B, and those of lambda at D. For 63 bits it takes 298 bits and four rounds.
Task<AdditiveBits> carry(Channel channel, BitPlanes summand, int width);

/// The same in two parts, for a caller who has other messages for its first round. The first reads
/// only D's summand, and the second starts once that round has passed.
BitPlanes deal_digits(Channel channel, const BitPlanes& summand, int width);
Task<AdditiveBits> carry_from_digits(Channel channel, BitPlanes summand, BitPlanes codes,
                                     int width);

}  // namespace mpc
