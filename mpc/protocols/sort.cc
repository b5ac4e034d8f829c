#include "mpc/protocols/sort.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>
#include <vector>

#include "mpc/protocols/carry.h"
#include "mpc/protocols/chunks.h"
#include "mpc/protocols/shuffle.h"
#include "mpc/protocols/sign.h"

namespace mpc {
namespace {

// Quicksort on all its parts at once. The rows are in random order, so a part's first is its pivot.
class Quicksort {
 public:
  explicit Quicksort(std::size_t rows) : order_(rows) {
    std::iota(order_.begin(), order_.end(), 0);
    if (rows > 1) parts_.push_back({0, rows});
  }

  bool done() const { return parts_.empty(); }
  const Buffer<u64>& order() const { return order_; }

  // Each other key of a part, less its pivot.
  Buffer<u128> differences(const Buffer<u128>& keys) const {
    std::size_t count = 0;
    for (const auto& [start, stop] : parts_) count += stop - start - 1;
    const Buffer<u128> result(count);
    u128* next = result.data();
    for (const auto& [start, stop] : parts_) {
      for (std::size_t i = start + 1; i < stop; ++i)
        *next++ = keys[order_[i]] - keys[order_[start]];
    }
    return result;
  }

  // `below` has the sign of each of those.
  void partition(const Buffer<u64>& below) {
    const u64* next = below.data();
    std::vector<u64> above;
    for (const auto& [start, stop] : std::exchange(parts_, {})) {
      above.assign(1, order_[start]);
      std::size_t middle = start;
      for (std::size_t i = start + 1; i < stop; ++i) {
        if (*next++ != 0) {
          order_[middle++] = order_[i];
        } else {
          above.push_back(order_[i]);
        }
      }
      std::ranges::copy(above, order_.begin() + middle);
      if (middle - start > 1) parts_.push_back({start, middle});
      if (stop - middle > 2) parts_.push_back({middle + 1, stop});
    }
  }

 private:
  struct Part {
    std::size_t start;
    std::size_t stop;
  };

  Buffer<u64> order_;
  std::vector<Part> parts_;
};

Task<Buffer<u64>> compare_with_pivots(Channel channel, const Quicksort& sorting,
                                      const Replicated<u128>& keys, int bits) {
  const Replicated<u128> gaps{sorting.differences(keys.first), sorting.differences(keys.second)};
  return in_chunks(channel, gaps.size(), [=](Channel child, std::size_t start, std::size_t count) {
    return open_sign(child, gaps.slice(start, count), bits + 1);
  });
}

}  // namespace

// With m and lambda cut to `width` bits, it is m + lambda - 2^width carry.
Task<Additive<u128>> low_bits(Channel channel, Replicated<u64> x, int width) {
  const Split<u64> split = as_split(channel.role(), x);
  const BitPlanes summand = to_planes(split.part, width);
  const AdditiveBits carried = co_await carry(channel, summand, width);
  const std::vector<Halves<u128>> wrapped = co_await to_integers<u128>(channel, carried);
  const u64 mask = channel.role() == Role::b ? 0 : low_mask<u64>(width);
  co_return {map([=](u64 own, u128 wrap) { return (own & mask) - (wrap << width); }, split.part,
                 wrapped[0].part)};
}

Task<Buffer<u64>> open_sign(Channel channel, Replicated<u128> x, int width) {
  Task<AdditiveBits> comparing = sign_bit(channel, as_split(channel.role(), x), width);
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
  const HiddenPermutation p(channel, keys.size());
  keys = co_await shuffle(channel, p, keys, false);
  values = co_await shuffle(channel, p, values, false);
  Quicksort sorting(keys.size());
  while (!sorting.done()) {
    Task<Buffer<u64>> comparing = compare_with_pivots(channel, sorting, keys, bits);
    const Buffer<u64> below = co_await comparing;
    sorting.partition(below);
  }
  co_return {permuted(sorting.order(), values.first, false),
             permuted(sorting.order(), values.second, false)};
}

// The levels are the height of a random binary search tree. Devroye (1986) bounds the chance that
// it reaches k by (2e ln(n) / k)^k / n, which for this k is below 2^-40 up to n = 2^32.
int most_sort_levels(std::size_t rows) {
  if (rows < 2) return 0;
  return static_cast<int>(std::min<std::size_t>(rows - 1, 3 * std::bit_width(rows) + 32));
}

}  // namespace mpc
