#include "mpc/protocols/semi_honest/sort.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "mpc/protocols/scheduler/chunks.h"
#include "mpc/protocols/semi_honest/carry.h"
#include "mpc/protocols/semi_honest/shuffle.h"
#include "mpc/protocols/semi_honest/sign.h"
#include "tercet/error.h"

namespace mpc {
namespace {

// Two rows, of which the first is asked to be below the second.
using Question = std::array<std::uint32_t, 2>;

// Quicksort on all its parts at once. The rows are in random order, so a part's first is its pivot.
// While a large part is split, the few rows after its pivot are also compared with each other.
// Their medians on either side are the next pivots, which saves an eighth of the comparisons.
class Quicksort {
 public:
  explicit Quicksort(std::size_t rows) : order_(rows) {
    std::iota(order_.begin(), order_.end(), 0);
    if (rows < 2) return;
    parts_.push_back({0, rows});
    parts_[0].splits = parts_[0].sample() == 0;
  }

  bool done() const { return parts_.empty(); }
  const Buffer<u64>& order() const { return order_; }

  // For each part: each row of its sample and each earlier one, and each row and the pivot.
  Buffer<Question> questions() const {
    std::size_t count = 0;
    for (const Part& part : parts_) count += part.comparisons();
    const Buffer<Question> result(count);
    auto ask = [next = result.data()](u64 row, u64 other) mutable {
      *next++ = {static_cast<std::uint32_t>(row), static_cast<std::uint32_t>(other)};
    };
    for (const Part& part : parts_) {
      const u64* others = order_.data() + part.start + 1;
      const std::size_t sample = part.sample();
      for (std::size_t i = 0; i < sample; ++i) {
        for (std::size_t j = 0; j < i; ++j) ask(others[i], others[j]);
      }
      for (std::size_t i = part.start + 1; part.splits && i < part.stop; ++i)
        ask(order_[i], order_[part.start]);
    }
    return result;
  }

  // `below` has the answer to each of those.
  void partition(const Buffer<u64>& below) {
    const u64* next = below.data();
    const Buffer<u64> above(order_.size());
    for (const Part& part : std::exchange(parts_, {})) {
      const std::vector<u64> sample = sorted_sample(part, next);
      if (!part.splits) {
        std::swap(order_[part.start], order_[part.start + sample.size()]);
        add_part({part.start, part.stop}, sample);
        continue;
      }
      const auto low = static_cast<std::size_t>(std::count(next, next + sample.size(), u64{1}));
      above[0] = order_[part.start];
      std::size_t middle = part.start;
      // Each row is written to both sides, since a branch on a random answer would be slower.
      for (std::size_t i = part.start + 1; i < part.stop; ++i) {
        above[i - middle] = order_[middle] = order_[i];
        middle += *next++;
      }
      std::copy_n(above.begin(), part.stop - middle, order_.begin() + middle);
      add_part({part.start, middle}, std::span(sample).first(low));
      add_part({middle + 1, part.stop}, std::span(sample).subspan(low));
    }
  }

 private:
  struct Part {
    std::size_t start;
    std::size_t stop;
    // The first large part has no median yet, and so spends a level on its sample alone.
    bool splits = true;

    // About sqrt(rows / 8), so that it adds at most a sixteenth to the comparisons.
    std::size_t sample() const {
      std::size_t size = 0;
      while (size < 63 && 8 * (size + 1) * (size + 1) <= stop - start) ++size;
      return size < 4 ? 0 : size;
    }
    std::size_t comparisons() const {
      const std::size_t size = sample();
      return (size * size - size) / 2 + (splits ? stop - start - 1 : 0);
    }
  };

  // Takes the signs of the sample's pairs.
  std::vector<u64> sorted_sample(const Part& part, const u64*& below) const {
    std::vector<std::size_t> ranks(part.sample());
    for (std::size_t i = 0; i < ranks.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) ++ranks[*below++ != 0 ? j : i];
    }
    std::vector<u64> sorted(ranks.size());
    for (std::size_t i = 0; i < ranks.size(); ++i) sorted[ranks[i]] = order_[part.start + 1 + i];
    return sorted;
  }

  // The part begins with the rows of its `sample`, in another order.
  void add_part(const Part& part, std::span<const u64> sample) {
    if (part.stop - part.start < 2) return;
    parts_.push_back(part);
    const std::span rows(order_.data() + part.start, sample.size());
    if (rows.empty()) return;
    const auto median = std::ranges::find(rows, sample[sample.size() / 2]);
    if (median != rows.end()) std::swap(rows.front(), *median);
  }

  Buffer<u64> order_;
  std::vector<Part> parts_;
};

// `keys` has their split form for each role.
Task<Buffer<u64>> compare_with_pivots(Channel channel, const Buffer<Question>& questions,
                                      const std::array<Split<u128>, 3>& keys, int bits) {
  return in_chunks(
      channel, questions.size(), [=](Channel child, std::size_t start, std::size_t count) {
        const u128* part = keys[static_cast<std::size_t>(child.role())].part.data();
        const auto gap = [part](Question rows) { return part[rows[0]] - part[rows[1]]; };
        return open_sign(child, {map(gap, questions.slice(start, count))}, bits + 1);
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

Task<Buffer<u64>> open_sign(Channel channel, Split<u128> x, int width) {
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
  if (!std::in_range<Question::value_type>(keys.size())) {
    throw LimitError("a sort takes fewer than 2^32 rows: work in batches");
  }
  const HiddenPermutation p(channel, keys.size());
  keys = co_await shuffle(channel, p, keys, false);
  values = co_await shuffle(channel, p, values, false);
  const std::array<Split<u128>, 3> split{as_split(Role::dealer, keys), as_split(Role::a, keys),
                                         as_split(Role::b, keys)};
  Quicksort sorting(keys.size());
  while (!sorting.done()) {
    Task<Buffer<u64>> comparing = compare_with_pivots(channel, sorting.questions(), split, bits);
    const Buffer<u64> below = co_await comparing;
    sorting.partition(below);
  }
  co_return {permuted(sorting.order(), values.first, false),
             permuted(sorting.order(), values.second, false)};
}

// With random pivots the levels are the height of a random binary search tree, and medians only
// even the splits out. Devroye (1986) bounds the chance that it reaches k by (2e ln(n) / k)^k / n,
// which for this k is below 2^-40 up to n = 2^32.
int most_sort_levels(std::size_t rows) {
  if (rows < 2) return 0;
  return static_cast<int>(std::min<std::size_t>(rows - 1, 3 * std::bit_width(rows) + 32));
}

}  // namespace mpc
