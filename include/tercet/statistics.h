#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tercet/ops.h"

// Statistics of secrets.
//
// `where` holds secret bits that broadcast to x's shape. An element whose bit is 0 is skipped,
// whatever it holds, and how many remain stays secret. A result needs more than `ddof` values, and
// at least one: fewer is a ShapeError if the shape shows it, and otherwise a RangeError.
namespace mpc {

/// How many of the secret bits are set, as a secret integer.
Tensor count(const Tensor& mask, const ReduceOptions& options = {});

/// As ReduceOptions, with a mask.
struct MaskedReduceOptions {
  std::vector<std::int64_t> axes{};
  bool keepdims = false;
  Tensor where;
  std::string name{};
};
/// Within 3 ulp + 1e-6, plus 1e-12 of the result. RangeError if the total does not fit x's type.
Tensor mean(const Tensor& x, const MaskedReduceOptions& options);
/// Exact.
Tensor min(const Tensor& x, const MaskedReduceOptions& options);
Tensor max(const Tensor& x, const MaskedReduceOptions& options);

// The next six give reals with x's fraction bits, or 16 for integers. Whatever the offset and the
// spread of up to ten million values, each is within 3 ulp plus 1e-5 of the size that it names.
// Values that lie more than 2.1e12 apart may end the run with RangeError.

struct VarOptions {
  /// All of them if empty.
  std::vector<std::int64_t> axes{};
  bool keepdims = false;
  /// The sum of squares is divided by the number of values less this: 1 for a sample's estimate.
  std::int64_t ddof = 0;
  std::optional<Tensor> where{};
  std::string name{};
};
/// The variance. The size is the result. It may be too small or too large for its type where
/// `stddev` is not.
Tensor var(const Tensor& x, const VarOptions& options = {});
/// The standard deviation. The size is the result.
Tensor stddev(const Tensor& x, const VarOptions& options = {});

struct CovarianceOptions {
  /// 0 as for `var`, although NumPy's `cov` has 1.
  std::int64_t ddof = 0;
  /// A bit for each row. Or, for a matrix, one for each element: as in pandas, each pair of columns
  /// then uses the rows that both have, which costs as much as a `var` for each pair.
  std::optional<Tensor> where{};
  std::string name{};
};
/// Of two vectors of one length. The size is the product of their standard deviations.
Tensor covariance(const Tensor& x, const Tensor& y, const CovarianceOptions& options = {});
/// Of each pair of a matrix's columns, as a square matrix.
Tensor covariance(const Tensor& x, const CovarianceOptions& options = {});

struct CorrelationOptions {
  /// As for `covariance`.
  std::optional<Tensor> where{};
  std::string name{};
};
/// Pearson's, never outside [-1, 1]. The size is 1. A constant vector or column is a RangeError.
Tensor correlation(const Tensor& x, const Tensor& y, const CorrelationOptions& options = {});
Tensor correlation(const Tensor& x, const CorrelationOptions& options = {});

struct StandardizeOptions {
  /// Those that the statistics are taken over: {0} for each column, and all if empty.
  std::vector<std::int64_t> axes{};
  std::int64_t ddof = 0;
  std::optional<Tensor> where{};
  std::string name{};
};
/// (x - mean) / stddev, in x's shape. Skipped elements and constant columns give zeros. The size is
/// the result, or 1 if that is more.
Tensor standardize(const Tensor& x, const StandardizeOptions& options = {});

struct MeanNormalizeOptions {
  /// As for `standardize`.
  std::vector<std::int64_t> axes{};
  std::optional<Tensor> where{};
  std::string name{};
};
/// (x - mean) / (max - min), with zeros as for `standardize`. The size is 1.
Tensor mean_normalize(const Tensor& x, const MeanNormalizeOptions& options = {});

/// The value that the fraction q of a vector lies below, interpolated between its two neighbours as
/// NumPy does by default, to one ulp. Within a program, all quantiles of x share one selection.
Tensor quantile(const Tensor& x, double q, const NameOptions& options = {});
Tensor median(const Tensor& x, const NameOptions& options = {});

/// As NameOptions, with a mask.
struct MaskedOptions {
  Tensor where;
  std::string name{};
};
/// The same, but each q costs a selection of its own.
Tensor quantile(const Tensor& x, double q, const MaskedOptions& options);
Tensor median(const Tensor& x, const MaskedOptions& options);

/// How many elements lie from each of the rising `edges` up to the next. The last bin includes its
/// upper edge, and no bin has what lies outside. Edges are rounded as in a comparison.
Tensor histogram(const Tensor& x, const std::vector<double>& edges,
                 const NameOptions& options = {});

}  // namespace mpc
