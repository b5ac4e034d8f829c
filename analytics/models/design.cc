#include "analytics/models/design.h"

#include <algorithm>
#include <cmath>

#include "analytics/precision.h"
#include "analytics/with_context.h"
#include "tercet/compare.h"
#include "tercet/ops.h"

namespace mpc::analytics {
namespace {

// The least k from 0 on with x <= 4^k.
int half_exponent(double x) {
  int k = 0;
  while (x > std::ldexp(1.0, 2 * k)) ++k;
  return k;
}

// A square matrix of words, with `last` after the features' entries on its diagonal.
Tensor diagonal(const Tensor& entries, double last) {
  const Tensor all = concat({entries, constant(std::vector{last})});
  return all * to_integer(identity(all.shape()[0]));
}

Tensor as_words(const Tensor& integers) {
  return bounded_by_construction(to_real(integers, {.fraction_bits = fine_bits}));
}

Tensor first_penalty(DisclosureLog& disclosure_log, const ScaledColumns& features,
                     double root_of_l2) {
  Tensor entries = shifted(as_words(1 - features.varies), word_shift);
  if (root_of_l2 > 0) {
    const Tensor spreads = bounded_by_construction(measure(disclosure_log, features).spreads);
    entries = entries + shifted(spreads, word_shift) * root_of_l2;
  }
  return disclosure_log.store("design/penalty", diagonal(entries, 0), fine_bits);
}

}  // namespace

Design::Design(DisclosureLog& disclosure_log, const ScaledColumns& features, double l2)
    : disclosure_log_(&disclosure_log),
      features_(&features),
      shrinking_(half_exponent(l2 / static_cast<double>(features.rows.shape()[0]))),
      constant_value_(
          std::ldexp(1.0, -half_exponent(static_cast<double>(features.rows.shape()[0])))),
      norm_(mantissa_norm *
            std::sqrt(static_cast<double>((features.rows.shape()[1] + 1) * (l2 > 0 ? 2 : 1)))),
      penalty_(first_penalty(disclosure_log, features, std::ldexp(std::sqrt(l2), -shrinking_))) {}

// Any weight gives the same coefficients. A small one keeps the rounding of the basis from acting
// on directions that are weak but real.
void Design::penalize(const NullSpace& collinear) {
  constexpr int weight_shift = -12;
  penalty_ = disclosure_log_->store(
      "design/penalty", penalty_ + shifted(transpose(collinear.basis), weight_shift), fine_bits);
}

Whitening Design::whiten(int most_passes) const {
  const Tensor& x = features_->rows;
  const Tensor ones =
      broadcast_to(constant(std::ldexp(constant_value_, word_shift)), {x.shape()[0], 1});
  const Tensor rows = shifted(concat({x, ones}, {.axis = 1}), -shrinking_);

  return analytics::whiten(*disclosure_log_, concat({rows, penalty_}), norm_, most_passes);
}

Long Design::coefficients(const std::vector<Tensor>& transforms, const Long& weights,
                          int shift) const {
  const Tensor units = diagonal(as_words(features_->varies), constant_value_);
  const Long shrunk = store(*disclosure_log_, "design/coefficients",
                            product(units, transformed(transforms, weights), 0));
  const int up =
      shift + gain_shift * static_cast<int>(transforms.size()) - shrinking_ - coefficient_shift;
  if (up > 0) {
    with_context(
        "a coefficient is too large to hold, and nothing was saved; look for a value that is "
        "1e14 times the differences that matter in its column",
        [&] { require_room(*disclosure_log_, shrunk.high, up); });
  }
  return shifted(shrunk, up);
}

Model Design::model(const Schema& schema, const Long& coefficients) const {
  Model model = blank_model(schema);
  // The coefficients hold the features' scales, so the gains only mark the constant columns.
  model.input = input_scaling(*disclosure_log_, *features_, scale(features_->origins, 0),
                              to_real(features_->varies, {usual_fraction_bits}));
  disclosure_log_->run(Program("design/model")
                           .update(model.coefficients.value().high, coefficients.high)
                           .update(model.coefficients.value().low, coefficients.low));
  return model;
}

}  // namespace mpc::analytics
