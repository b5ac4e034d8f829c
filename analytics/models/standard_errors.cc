#include "analytics/models/standard_errors.h"

#include <cmath>

#include "analytics/precision.h"
#include "tercet/compare.h"
#include "tercet/ops.h"

// With T the product of the transforms, the inverse of X'X is T T', so its diagonal holds the
// squared norms of the rows of T. The intercept is u' times the coefficients, for a u that holds
// the origins, and so needs the row u'T.
namespace mpc::analytics {

std::vector<double> open_error_factors(DisclosureLog& disclosure_log, const Design& design,
                                       const ScaledColumns& features,
                                       const LeastSquaresBasis& basis) {
  // Neither the finishing transform nor u' then takes a row's norm beyond a word.
  constexpr int spare = 6;
  const std::int64_t inputs = design.width() - 1;
  const Tensor start = shifted(basis.finish, word_shift - 1);
  const Long rows =
      store(disclosure_log, "errors/rows", transformed(basis.transforms, {start, scale(start, 0)}));
  const int row_shift =
      gain_shift * static_cast<int>(basis.transforms.size()) + 1 - word_shift - design.shrinking();

  const Tensor offsets =
      concat({(features.origin_exponents - features.exponents + word_shift) * features.varies,
              constant(std::vector<std::int64_t>{0})});
  const Tensor largest = max(offsets);
  const Tensor origins =
      concat({features.origins * features.varies,
              constant(std::vector{-std::ldexp(design.constant_value(), word_shift)})});
  const Tensor u = ColumnShifts(offsets - largest)(reshape(origins, {1, -1})).high;
  const Long intercept = product(u, rows, -word_shift - spare);

  const auto both = [&](const Tensor& all, const Tensor& last) {
    return transpose(concat({slice(all, {.stop = inputs}), last}));
  };
  const Tensor shifts = concat(
      {broadcast_to(constant(row_shift), {inputs}), reshape(largest + (row_shift + spare), {1})});
  const Tensor squares = squares_as_floats(
      disclosure_log, {both(rows.high, intercept.high), both(rows.low, intercept.low)}, shifts);

  Tensor factors = squares * concat({features.varies, constant(std::vector<std::int64_t>{1})});
  if (basis.collinear) {
    const Tensor open = to_integer(*basis.collinear);
    const Tensor with_intercept = concat({open, reshape(max(open), {1})});
    factors = factors - (factors + 1) * with_intercept;
  }
  const Tensor rank =
      to_real(sum(features.varies) + 1, {.fraction_bits = fine_bits}) - basis.surplus;
  std::vector<Tensor> parts{reshape(factors, {-1}), reshape(rank, {1})};
  if (basis.last_place) parts.push_back(constant(std::vector<double>(1, *basis.last_place)));
  const Results results = disclosure_log.run(
      Program("train/errors").reveal(errors_output, concat(parts), disclosure_log.to_caller()));
  return results.has(errors_output) ? results.at(errors_output).values() : std::vector<double>();
}

}  // namespace mpc::analytics
