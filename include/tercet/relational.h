#pragma once

#include <string>
#include <vector>

#include "tercet/sorting.h"

// Filters, groups and joins of rows, which lie along a tensor's first axis. No shape depends on a
// secret: a result has room for every row, and secret bits say which rows count. The others are
// zeros. Only the random orders of sorts are opened, and the verdict of any range checks.
namespace mpc {

struct MaskedRows {
  Tensor rows;
  /// A bit for each row. Reveal it, or its sum, only if the parties may learn that.
  Tensor present;
};

/// The rows of x at which the bits `keep` are set, in their order, and then zeros.
MaskedRows filter(const Tensor& x, const Tensor& keep);

/// The rows that have equal keys. Each result has a row for every group, in the keys' order, and
/// then zeros. `x` has a row for each element of the keys.
class Groups {
 public:
  /// Up to 31 vectors of one length. Real keys must be secret.
  explicit Groups(std::vector<SortKey> keys);

  /// The bits that are set where a result's row is a group.
  Tensor present() const;
  /// How many rows each has.
  Tensor count() const;
  /// Each one's first row of x. Of a key, that is the group's key.
  Tensor first(const Tensor& x) const;
  /// Exact; reals must be secret. A RangeError if the running total over all rows does not fit x's
  /// type.
  Tensor sum(const Tensor& x) const;
  /// `sum` over `count`, within 3 ulp + 1e-6, plus 1e-12 of the result.
  Tensor mean(const Tensor& x) const;
  /// Of a vector. Each costs another sort.
  Tensor min(const Tensor& x) const;
  Tensor max(const Tensor& x) const;
  /// The way back: for each row, its group's row of x, which is laid out as the results above are.
  Tensor spread(const Tensor& x) const;

 private:
  Tensor leading(const Tensor& x, const SortKey& within) const;
  Tensor growth(const Tensor& running) const;

  std::vector<SortKey> keys_;
  // In the keys' order, the bits of the rows that start a group, and of those that end one.
  Tensor starts_;
  Tensor ends_;
};

/// For each row of `left_keys`, the row of x that has the same key in `right_keys`, if any. Keys
/// are integers: vectors, or matrices with up to 32 columns, all of which must be equal. Left keys
/// may repeat. A right key that does ends the run with RangeError.
MaskedRows join_rows(const Tensor& left_keys, const Tensor& right_keys, const Tensor& x,
                     const NameOptions& options = {});

/// Keys for texts, byte for byte: an 80-bit hash of each, in two columns. Share them
/// with `text_key_bounds()`, and never reveal them: a guessed text can be checked against its key.
Array text_keys(const std::vector<std::string>& texts);
Bounds text_key_bounds();

}  // namespace mpc
