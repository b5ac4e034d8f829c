#include "mpc/protocols/common/quicksort.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "tercet/error.h"

namespace mpc {
namespace {

// Which row of a sorted sample is the best pivot for a part whose wanted rows lie among its `first`
// and among its `last` so many. If they are near one end, it is one that is likely to lie just
// beyond them, as in Floyd and Rivest's selection. Otherwise it is the median.
std::size_t pivot_among(std::size_t sample, std::size_t rows, std::size_t first, std::size_t last) {
  const auto beyond = [&](std::size_t count) {
    const double expected = static_cast<double>(sample * count) / static_cast<double>(rows);
    return static_cast<std::size_t>(std::lround(expected + 1.5 * std::sqrt(expected)));
  };
  if (beyond(first) < sample / 2) return beyond(first);
  return beyond(last) < sample / 2 ? sample - 1 - beyond(last) : sample / 2;
}

}  // namespace

// About sqrt(rows / 8), so that it adds at most a sixteenth to the comparisons.
std::size_t Quicksort::Part::sample() const {
  std::size_t size = 0;
  while (size < 63 && 8 * (size + 1) * (size + 1) <= stop - start) ++size;
  return size < 4 ? 0 : size;
}

std::size_t Quicksort::Part::comparisons() const {
  const std::size_t size = sample();
  return (size * size - size) / 2 + (splits ? stop - start - 1 : 0);
}

Quicksort::Quicksort(std::size_t rows, std::size_t length, std::span<const std::int64_t> ranks)
    : length_(length), ranks_(ranks) {
  if (!std::in_range<Question::value_type>(rows))
    throw LimitError("a sort takes fewer than 2^32 rows: work in batches");
  order_ = Buffer<u64>(rows);
  std::iota(order_.begin(), order_.end(), 0);
  for (std::size_t start = 0; length > 1 && start < rows; start += length) {
    parts_.push_back({start, start + length});
    parts_.back().splits = parts_.back().sample() == 0;
  }
}

Buffer<Quicksort::Question> Quicksort::questions() const {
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

void Quicksort::partition(const Buffer<u64>& below) {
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

// Takes the signs of the sample's pairs.
std::vector<u64> Quicksort::sorted_sample(const Part& part, const u64*& below) const {
  std::vector<std::size_t> ranks(part.sample());
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) ++ranks[*below++ != 0 ? j : i];
  }
  std::vector<u64> sorted(ranks.size());
  for (std::size_t i = 0; i < ranks.size(); ++i) sorted[ranks[i]] = order_[part.start + 1 + i];
  return sorted;
}

// The part begins with the rows of its `sample`, in another order.
void Quicksort::add_part(const Part& part, std::span<const u64> sample) {
  const std::size_t size = part.stop - part.start;
  if (size < 2) return;
  std::size_t pivot = sample.size() / 2;
  if (!ranks_.empty()) {
    const auto start = static_cast<std::int64_t>(part.start % length_);
    const auto stop = start + static_cast<std::int64_t>(size);
    const std::span wanted(std::ranges::lower_bound(ranks_, start),
                           std::ranges::lower_bound(ranks_, stop));
    if (wanted.empty()) return;
    pivot = pivot_among(sample.size(), size, wanted.back() + 1 - start, stop - wanted.front());
  }
  parts_.push_back(part);
  const std::span rows(order_.data() + part.start, sample.size());
  if (rows.empty()) return;
  const auto found = std::ranges::find(rows, sample[pivot]);
  if (found != rows.end()) std::swap(rows.front(), *found);
}

}  // namespace mpc
