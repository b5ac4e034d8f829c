#include "mpc/protocols/semi_honest/sort.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "mpc/core/kernels/strided.h"
#include "mpc/protocols/common/quicksort.h"
#include "mpc/protocols/scheduler/chunks.h"
#include "mpc/protocols/semi_honest/carry.h"
#include "mpc/protocols/semi_honest/shuffle.h"
#include "mpc/protocols/semi_honest/sign.h"

namespace mpc {
namespace {

using Question = Quicksort::Question;

// `keys` has their split form for each role.
template <Word W>
Task<Buffer<u64>> compare_with_pivots(Channel channel, const Buffer<Question>& questions,
                                      const std::array<Split<W>, 3>& keys, int bits) {
  return in_chunks(
      channel, questions.size(), [=](Channel child, std::size_t start, std::size_t count) {
        const W* part = keys[static_cast<std::size_t>(child.role())].part.data();
        const auto gap = [part](Question rows) { return part[rows[0]] - part[rows[1]]; };
        return open_sign<W>(child, {map(gap, questions.slice(start, count))}, bits + 1);
      });
}

// The order that `sorting` finds for keys that have been shuffled.
template <Word W>
Task<Buffer<u64>> open_order(Channel channel, Replicated<W> keys, Quicksort* sorting, int bits) {
  const std::array<Split<W>, 3> split{as_split(Role::dealer, keys), as_split(Role::a, keys),
                                      as_split(Role::b, keys)};
  while (!sorting->done()) {
    Task<Buffer<u64>> comparing = compare_with_pivots(channel, sorting->questions(), split, bits);
    const Buffer<u64> below = co_await comparing;
    sorting->partition(below);
  }
  co_return sorting->order();
}

}  // namespace

// With m and lambda cut to `width` bits, it is m + lambda - 2^width carry.
template <Word W>
Task<Additive<KeyWord<W>>> low_bits(Channel channel, Replicated<W> x, int width) {
  using Key = KeyWord<W>;
  const Split<W> split = as_split(channel.role(), x);
  const BitPlanes summand = to_planes(split.part, width);
  const AdditiveBits carried = co_await carry(channel, summand, width);
  const std::vector<Halves<Key>> wrapped = co_await to_integers<Key>(channel, carried);
  const W mask = channel.role() == Role::b ? W{0} : low_mask<W>(width);
  co_return {map([=](W own, Key wrap) { return Key{own & mask} - (wrap << width); }, split.part,
                 wrapped[0].part)};
}

template <Word W>
Task<Buffer<u64>> open_sign(Channel channel, Split<W> x, int width) {
  Task<AdditiveBits> comparing = sign_bit(channel, std::move(x), width);
  const AdditiveBits sign = co_await comparing;
  const BitSwap swap(channel, sign);
  co_await channel.round();
  const SplitBits split = swap.result();
  const BitPlanes missing = channel.open(split);
  co_await channel.round();
  missing.add(0, split.part[0]);
  co_return missing.spread(0);
}

Task<Replicated<u64>> sort_by_distinct_keys(Channel channel, Replicated<u128> keys,
                                            Replicated<u64> values, int bits) {
  Quicksort sorting(keys.size());
  const HiddenPermutation p(channel, keys.size());
  keys = co_await shuffle(channel, p, keys, false);
  values = co_await shuffle(channel, p, values, false);
  const Buffer<u64> order = co_await open_order(channel, keys, &sorting, bits);
  co_return {permuted(order, values.first, false), permuted(order, values.second, false)};
}

template <Word W>
Task<Replicated<W>> select_distinct_keys(Channel channel, Replicated<W> keys, std::size_t lanes,
                                         std::vector<std::int64_t> ranks, int bits) {
  const std::size_t length = keys.size() / lanes;
  Quicksort sorting(keys.size(), length, ranks);
  HiddenPermutation p(channel, keys.size());
  p.keep_in_lanes(length);
  keys = co_await shuffle(channel, std::move(p), keys, false);
  const Buffer<u64> order = co_await open_order(channel, keys, &sorting, bits);
  const Buffer<u64> chosen(lanes * ranks.size());
  for (std::size_t i = 0; i < chosen.size(); ++i)
    chosen[i] = order[i / ranks.size() * length + ranks[i % ranks.size()]];
  co_return {take_runs(keys.first, chosen, 1), take_runs(keys.second, chosen, 1)};
}

// With random pivots the levels are the height of a random binary search tree, and pivots from
// samples only leave the wanted rows in smaller parts. Devroye (1986) bounds the chance that it
// reaches k by (2e ln(n) / k)^k / n, which for this k is below 2^-40 up to n = 2^32.
int most_sort_levels(std::size_t rows, std::size_t lanes) {
  if (rows < 2) return 0;
  return static_cast<int>(std::min<std::size_t>(rows / lanes - 1, 3 * std::bit_width(rows) + 32));
}

template Task<Additive<u128>> low_bits(Channel, Replicated<u64>, int);
template Task<Additive<u128>> low_bits(Channel, Replicated<u128>, int);
template Task<Additive<u248>> low_bits(Channel, Replicated<u248>, int);
template Task<Buffer<u64>> open_sign(Channel, Split<u128>, int);
template Task<Buffer<u64>> open_sign(Channel, Split<u248>, int);
template Task<Replicated<u128>> select_distinct_keys(Channel, Replicated<u128>, std::size_t,
                                                     std::vector<std::int64_t>, int);
template Task<Replicated<u248>> select_distinct_keys(Channel, Replicated<u248>, std::size_t,
                                                     std::vector<std::int64_t>, int);

}  // namespace mpc
