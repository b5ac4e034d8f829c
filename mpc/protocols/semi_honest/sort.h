#pragma once

#include <cstddef>

#include "mpc/core/shares.h"
#include "mpc/protocols/scheduler/channel.h"
#include "mpc/protocols/semi_honest/split.h"

namespace mpc {

/// x mod 2^width, for 1 <= width <= 64, as a whole number in the 128-bit ring. Exact for every x.
Task<Additive<u128>> low_bits(Channel channel, Replicated<u64> x, int width);

/// [x < 0] at all three parties. x and `width` are as for `sign_bit`. Five bits and two rounds
/// more.
Task<Buffer<u64>> open_sign(Channel channel, Split<u128> x, int width);

/// `values` in the ascending order of `keys`, which must be distinct, and from 0 to below 2^bits.
/// The comparisons that it opens are those of a uniform permutation.
Task<Replicated<u64>> sort_by_distinct_keys(Channel channel, Replicated<u128> keys,
                                            Replicated<u64> values, int bits);

/// After shuffling both, it takes at most this many levels of comparisons side by side, and that
/// many comparisons for each row, but for a chance below 2^-40.
int most_sort_levels(std::size_t rows);

}  // namespace mpc
