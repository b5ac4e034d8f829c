#pragma once

#include "mpc/protocols/semi_honest/bits.h"

// Both take one round for each factor of three in the width.
namespace mpc {

/// The low `width` bits of x, least significant first. It takes one round more, to deal.
template <Word W>
Task<AdditiveBits> to_bits(Channel channel, Split<W> x, int width);

/// Plane i is set where the highest set plane of `bits` is i below the top one.
Task<AdditiveBits> leading_zeros(Channel channel, AdditiveBits bits);

}  // namespace mpc
