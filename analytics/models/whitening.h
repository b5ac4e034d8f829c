#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analytics/models/long_numbers.h"

namespace mpc::analytics {

/// No transform stretches any direction by more than 2^gain_shift.
inline constexpr int gain_shift = 11;

/// The public identity matrix.
Tensor identity(std::int64_t size);

/// The input times each of the `transforms` in turn has the same span, and is nearly orthonormal.
struct Whitening {
  /// The input times all but the last, which many uses can spare the rows.
  Tensor columns;
  /// One for each pass, as words.
  std::vector<Tensor> transforms{};
  /// If not, the input has a direction too weak to be told from zero in that many passes.
  bool complete = false;
};

/// `x` is words: a matrix whose singular values are at most `norm`, times 2^word_shift. Each pass
/// reaches directions that are 1,500 times weaker. It opens to everyone how many it took.
///
/// The first pass reads only `rough`, if there is one: x over `norm`, with `working_bits`.
Whitening whiten(DisclosureLog& disclosure_log, const Tensor& x, double norm, int most_passes,
                 const std::optional<Tensor>& rough = {});
/// Such a copy of x.
Tensor rough_copy(DisclosureLog& disclosure_log, const Tensor& x, double norm);

/// The input times all the transforms.
Tensor whitened_columns(DisclosureLog& disclosure_log, const Whitening& whitening);

/// For the `whitened_columns` of a complete whitening, the transform that leaves an error of 1e-7.
Tensor finishing_transform(DisclosureLog& disclosure_log, const Tensor& columns);

/// T x / 2^(gain_shift * transforms), for the product T of the transforms. If x holds weights of
/// the whitened columns, T x holds the coefficients of the input's.
Long transformed(const std::vector<Tensor>& transforms, Long x);

/// The directions that an incomplete whitening did not reach.
struct NullSpace {
  /// Square, as words. Its columns span them, among the coefficients of the input's columns.
  Tensor basis;
  /// How many there are, as a real.
  Tensor dimension;
};
NullSpace null_space(DisclosureLog& disclosure_log, const Whitening& whitening);

/// The bits of the rows of such a basis that have at least `share` of the size of the largest.
Tensor involved_rows(const Tensor& basis, double share);

}  // namespace mpc::analytics
