#pragma once

#include <optional>
#include <vector>

#include "analytics/models/design.h"

namespace mpc::analytics {

/// A whitened design whose collinear columns, if it had any, are held by a penalty.
struct LeastSquaresBasis {
  std::vector<Tensor> transforms;
  Tensor columns;
  /// The `finishing_transform` of `columns`.
  Tensor finish;
  /// A bit for each input that is collinear with others, and how many of those are too many.
  std::optional<Tensor> collinear{};
  Tensor surplus;
  /// Of a weighted fit: the exponent of the last place that its coefficients have.
  std::optional<int> last_place{};
};

/// Opens to the caller what turns the variance of the residuals into those of the coefficients. It
/// is empty for anyone else, and otherwise holds:
///
/// - The diagonal of the inverse of X'X, for the features' mantissas and then for the intercept in
///   the data's units, as `squares_as_floats` gives it. An entry is 0 if the data leave its
///   coefficient open, and -1 if that is because it is collinear.
/// - The rank of X.
/// - Of a weighted fit, its `last_place`.
std::vector<double> open_error_factors(DisclosureLog& disclosure_log, const Design& design,
                                       const ScaledColumns& features,
                                       const LeastSquaresBasis& basis);

}  // namespace mpc::analytics
