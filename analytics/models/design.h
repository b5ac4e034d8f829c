#pragma once

#include <cstdint>

#include "analytics/models/fitting.h"
#include "analytics/models/whitening.h"

// What linear and logistic regression share: the matrix that they fit on, and the way from its
// whitened columns back to a model.
namespace mpc::analytics {

/// Enough to whiten columns that are independent by 1e-12 of their size.
inline constexpr int design_passes = 4;
/// A column takes part in a collinear combination if it has this share of it. Rounding gives less.
inline constexpr double collinear_share = 5e-7;

/// The features' mantissas and a constant column, in words as for `whiten`. Below the training rows
/// is a penalty row for each column, whose product with the coefficients is fitted towards zero.
class Design {
 public:
  /// The penalty is `l2` times the squared coefficients of the standardised features, and holds the
  /// coefficient of a constant feature at zero. Both must outlive it.
  Design(DisclosureLog& disclosure_log, const ScaledColumns& features, double l2);

  /// Adds a penalty that prefers the smallest among the coefficients that fit equally well.
  void penalize(const NullSpace& collinear);

  Whitening whiten(int most_passes) const;
  std::int64_t width() const { return penalty_.shape()[0]; }
  /// What the constant column holds.
  double constant_value() const { return constant_value_; }
  /// The rows that it whitens are over 2^this.
  int shrinking() const { return shrinking_; }

  /// The coefficients of a `Model`, from weights of the whitened columns that are held over
  /// 2^shift. If they do not fit, it ends in RangeError.
  Long coefficients(const std::vector<Tensor>& transforms, const Long& weights, int shift) const;

  /// A model with those coefficients, and without an output scaling.
  Model model(const Schema& schema, const Long& coefficients) const;

 private:
  DisclosureLog* disclosure_log_;
  const ScaledColumns* features_;
  /// The training rows are divided by this power of two, to leave room for a large penalty.
  int shrinking_ = 0;
  double constant_value_;
  double norm_;
  Tensor penalty_;
};

}  // namespace mpc::analytics
