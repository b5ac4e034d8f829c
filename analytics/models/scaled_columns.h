#pragma once

#include <cstdint>
#include <vector>

#include "analytics/joint/pooling.h"
#include "analytics/models/long_numbers.h"

// Centres and scales columns on shares, by the training rows alone, so that neither an offset nor a
// value in any other row costs them digits. It opens nothing.
namespace mpc::analytics {

/// No column of mantissas has a larger Euclidean norm.
inline constexpr double mantissa_norm = 1.25;

/// A value x has the mantissa (x - origin * 2^origin_exponent) / 2^exponent. All but `rows` have
/// one element for each column.
struct ScaledColumns {
  /// Words: the mantissas times 2^word_shift. A column's norm is about 1/2 to 1, unless it is 0.
  Tensor rows;
  Tensor exponents;
  /// Near the means.
  Tensor origins;
  Tensor origin_exponents;
  /// Integers: 0 for a constant column, and otherwise 1.
  Tensor varies;
  /// How many bits of a column's norm were shared. Over 100 if it lost none that a double has.
  Tensor digits;
};

ScaledColumns scale_columns(DisclosureLog& disclosure_log, const Columns& columns,
                            const std::vector<std::int64_t>& rows);
ScaledColumns slice_columns(const ScaledColumns& columns, std::int64_t start, std::int64_t stop);

/// For each column of words, the least k at which its norm, in ulps, is below 2^k.
Tensor bits_of_norms(const Tensor& x);

/// The mean of each column of words, although their sum may not fit one.
Tensor column_means(const Tensor& x);

/// The sum of the squares of each column of x * 2^shift, in floating point: a row of fractions
/// above a row of exponents. No column of the high word may have a norm above 2^word_shift.
Tensor squares_as_floats(DisclosureLog& disclosure_log, const Long& x, const Tensor& shift);

}  // namespace mpc::analytics
