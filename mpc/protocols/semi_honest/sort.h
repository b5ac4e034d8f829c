#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "mpc/core/shares.h"
#include "mpc/protocols/scheduler/channel.h"
#include "mpc/protocols/semi_honest/split.h"

namespace mpc {

/// The ring of the keys that are made of such words.
template <Word W>
using KeyWord = std::conditional_t<std::same_as<W, u248>, u248, u128>;

/// x mod 2^width, as a whole number in that ring. Exact for every x. The width is at least 1, at
/// most that of W, and less than the ring's.
template <Word W>
Task<Additive<KeyWord<W>>> low_bits(Channel channel, Replicated<W> x, int width);

/// [x < 0] at all three parties. x and `width` are as for `sign_bit`. Five bits and two rounds
/// more.
template <Word W>
Task<Buffer<u64>> open_sign(Channel channel, Split<W> x, int width);

/// `values` in the ascending order of `keys`, which must be distinct, and from 0 to below 2^bits.
/// The comparisons that it opens are those of a uniform permutation.
Task<Replicated<u64>> sort_by_distinct_keys(Channel channel, Replicated<u128> keys,
                                            Replicated<u64> values, int bits);

/// Of each of the `lanes` of such keys, those that would come at the rising `ranks`. They need to
/// be distinct only within a lane. It opens some comparisons of a uniform permutation of each lane.
template <Word W>
Task<Replicated<W>> select_distinct_keys(Channel channel, Replicated<W> keys, std::size_t lanes,
                                         std::vector<std::int64_t> ranks, int bits);

/// After its shuffles, either takes at most this many levels of comparisons side by side, and that
/// many comparisons for each row, but for a chance below 2^-40.
int most_sort_levels(std::size_t rows, std::size_t lanes = 1);

}  // namespace mpc
