#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "mpc/core/buffer.h"
#include "mpc/core/word.h"

namespace mpc {

/// Quicksort on all its parts at once, for a caller who answers its comparisons. It sees only those
/// answers. The rows are in random order, so a part's first is its pivot.
///
/// While a large part is split, the few rows after its pivot are also compared with each other. The
/// next pivots come from that sample, which saves a sort an eighth of its comparisons.
class Quicksort {
 public:
  /// Two rows, of which the first is asked to be below the second.
  using Question = std::array<std::uint32_t, 2>;

  explicit Quicksort(std::size_t rows) : Quicksort(rows, rows, {}) {}
  /// Orders each lane of `length` rows by itself. If some rising `ranks` are given, it finds only
  /// their rows, and so leaves a part that has none of them as it is. They must outlive it.
  Quicksort(std::size_t rows, std::size_t length, std::span<const std::int64_t> ranks);

  bool done() const { return parts_.empty(); }
  const Buffer<u64>& order() const { return order_; }

  /// For each part: each row of its sample and each earlier one, and each row and the pivot.
  Buffer<Question> questions() const;
  /// `below` has the answer to each of those.
  void partition(const Buffer<u64>& below);

 private:
  struct Part {
    std::size_t start;
    std::size_t stop;
    /// A large lane has no sample yet, and so spends a level on that alone.
    bool splits = true;

    std::size_t sample() const;
    std::size_t comparisons() const;
  };

  std::vector<u64> sorted_sample(const Part& part, const u64*& below) const;
  void add_part(const Part& part, std::span<const u64> sample);

  std::size_t length_;
  std::span<const std::int64_t> ranks_;
  Buffer<u64> order_;
  std::vector<Part> parts_;
};

}  // namespace mpc
