// Second moments. Fixed point would lose the squares of a small spread and overflow on those of a
// large one. So each group is first moved and scaled to fill the interval from 0 to about 1, where
// it has many fraction bits, and a result is scaled back last.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "mpc/core/precise.h"
#include "mpc/ops/arithmetic/binary_scale.h"
#include "mpc/ops/random/sample.h"
#include "mpc/ops/relational/dropped_rows.h"
#include "mpc/ops/typing.h"
#include "tercet/error.h"
#include "tercet/math.h"
#include "tercet/statistics.h"

namespace mpc {
namespace {

int bits_to_count(std::int64_t n) { return std::bit_width(static_cast<std::uint64_t>(n)); }

bool is_precise(const Tensor& x) { return mpc::is_precise(x.type().fraction_bits); }

// Integers that would not become precise need no fraction bits to be centred.
Tensor as_measured(const Tensor& x) {
  return x.type().kind == Kind::integer && bits_as_real(x) == precise && x.type().secret
             ? to_real(x)
             : x;
}

// The deviations of a constant group are zeros, so any divisor serves it.
Tensor one_if_zero(const Tensor& size) { return where(size > 0, size, 1); }

// A fixed-point division is good to a millionth, and that of its remainder makes up the rest.
Tensor fine_mean(const Sample& sample, const Tensor& terms) {
  const Tensor total = sample.total(terms);
  const Tensor n = sample.count();
  const Tensor rough = total / n;
  return sample.masked() && !is_precise(terms) ? rough + (total - rough * n) / n : rough;
}

// Each group in a unit in which its range is from 1/2 to 2 unless it is constant. The squares of
// its deviations then add up to at least 1/8.
struct Centred {
  /// x - mean, and zeros where it is skipped.
  Tensor deviations;
  Tensor range;
  /// A precise real, or else the exponent of a power of two.
  Tensor unit;
};

// `value` times the units, over 2^lift. Precise ones go in turn, since their product may be huge.
Tensor out_of_units(Tensor value, const std::vector<Tensor>& units, int lift, int fraction_bits,
                    const std::string& name) {
  if (!is_precise(units[0]))
    return times_power_of_two(value, (units.size() == 1 ? units[0] : units[0] + units[1]) - lift,
                              fraction_bits, name);
  for (const Tensor& unit : units) value = mul(value, unit, {name});
  return value;
}

Centred precisely_centred(const Sample& sample) {
  const Tensor low = sample.least();
  const Tensor range = sample.greatest() - low;
  // To ask whether the range is 0 would hide that it has been rounded to that.
  const Tensor unit = range + 0x1p-60;
  const Tensor scaled = (sample.skipped_as(sample.values(), low) - low) / unit;
  return {sample.skipped_as(scaled - fine_mean(sample, scaled), 0), range / unit, unit};
}

Centred centred(const Sample& sample) {
  const Tensor& x = sample.values();
  if (is_precise(x)) return precisely_centred(sample);
  const int own_bits = x.type().fraction_bits;
  // The gain must hold 2^own_bits. The range must fit a type that the least gain brings down to 2.
  const int gain_bits = std::min(most_fraction_bits, 61 - own_bits);
  const Tensor low = sample.least();
  const Tensor range =
      to_real(sample.greatest() - low,
              {.fraction_bits = 61 - gain_bits, .name = sample.function() + ": max - min"});
  const Tensor exponent = exponent_above(range, -own_bits, gain_bits);
  const Tensor gain = power_of_two(-exponent, -gain_bits, own_bits, gain_bits);

  // These bits leave room for a sum of squares. Clipping changes no value, but tells the planner.
  const ToRealOptions fine{std::min(most_fraction_bits, 59 - bits_to_count(sample.length()))};
  const Tensor scaled = to_real(clip((sample.skipped_as(x, low) - low) * gain, 0, 2), fine);
  const Tensor deviations = scaled - clip(fine_mean(sample, scaled), 0, 2);
  return {sample.skipped_as(deviations, 0), range * gain, exponent};
}

// A variance in those units can be as small as 1 / 8n, so it is held times 4^lift: at most 2^20.
int lift_of(const Sample& sample) {
  return is_precise(sample.values()) ? 0 : 10 - (bits_to_count(sample.ddof()) + 1) / 2;
}

Tensor lifted_average(const Sample& sample, const Tensor& total, const Tensor& n) {
  const Tensor divisor = to_real(n - sample.ddof(), {.fraction_bits = total.type().fraction_bits});
  return total / scale(divisor, std::ldexp(1.0, -2 * lift_of(sample)));
}

// What covariance and correlation need of pairs of vectors. All of it broadcasts to `products`.
struct PairSums {
  Sample sample;
  Tensor n;
  Tensor products;
  Tensor left_squares;
  Tensor right_squares;
  /// Of the two factors of the products.
  std::vector<Tensor> units;
  int fraction_bits;
};

PairSums pair_of_vectors(std::string_view function, const Tensor& x, const Tensor& y,
                         const SampleOptions& options) {
  require_secret_number(y, function, "y");
  if (x.shape().rank() != 1 || x.shape() != y.shape()) {
    throw ShapeError(fmt::format("{}: x is {} and y is {}, but they must be vectors of one length",
                                 function, to_string(x.shape()), to_string(y.shape())));
  }
  require_secret_number(x, function, "x");
  if (bits_as_real(x * y) == precise && !(is_precise(x) && is_precise(y)))
    return pair_of_vectors(function, to_real(x, {precise}), to_real(y, {precise}), options);
  const Sample sample(function, with_dropped_rows(x, kept_rows(y)), options);
  const Centred left = centred(sample);
  const Centred right = centred(Sample(function, with_dropped_rows(y, kept_rows(x)), options));
  return {.sample = sample,
          .n = reshape(sample.count(), {}),
          .products = dot(left.deviations, right.deviations),
          .left_squares = dot(left.deviations, left.deviations),
          .right_squares = dot(right.deviations, right.deviations),
          .units = {reshape(left.unit, {}), reshape(right.unit, {})},
          .fraction_bits = bits_as_real(x * y)};
}

// With a bit for each element, group (i, j) is column i in the rows that it shares with column j.
PairSums pairs_of_columns(std::string_view function, const Tensor& x, std::int64_t ddof,
                          std::optional<Tensor> mask) {
  if (x.shape().rank() != 2) {
    throw ShapeError(fmt::format("{}: x is {}, but must be a matrix, or one of two vectors",
                                 function, to_string(x.shape())));
  }
  const std::int64_t rows = x.shape()[0];
  const std::int64_t columns = x.shape()[1];
  const bool pairwise = mask && mask->shape() == x.shape();
  Tensor values = x;
  if (pairwise) {
    require_mask(*mask, function, "where");
    values = broadcast_to(reshape(x, {rows, columns, 1}), {rows, columns, columns});
    mask = reshape(*mask, {rows, columns, 1}) & reshape(*mask, {rows, 1, columns});
  } else if (mask) {
    if (mask->shape() != Shape{rows} && mask->shape() != Shape{rows, 1}) {
      throw ShapeError(
          fmt::format("{}: 'where' is {}, but must have a bit for each row or element of x's {}",
                      function, to_string(mask->shape()), to_string(x.shape())));
    }
    mask = reshape(*mask, {rows, 1});
  }
  const Sample sample(function, values, {.axes = {0}, .ddof = ddof, .where = mask});
  const Centred groups = centred(sample);
  const Tensor& v = groups.deviations;
  const auto as_matrix = [&](const Tensor& each) {
    return reshape(each, {columns, pairwise ? columns : 1});
  };
  const Tensor squares = as_matrix(sample.total(square(v)));
  const Tensor unit = as_matrix(groups.unit);
  return {.sample = sample,
          .n = mask ? as_matrix(sample.count()) : sample.count(),
          .products = pairwise ? as_matrix(sample.total(v * transpose(v, {.axes = {0, 2, 1}})))
                               : matmul(transpose(v), v),
          .left_squares = squares,
          .right_squares = transpose(squares),
          .units = {unit, transpose(unit)},
          .fraction_bits = bits_as_real(x)};
}

Tensor covariance_of(const PairSums& sums, const std::string& name) {
  return out_of_units(lifted_average(sums.sample, sums.products, sums.n), sums.units,
                      2 * lift_of(sums.sample), sums.fraction_bits,
                      name.empty() ? "covariance" : name);
}

Tensor correlation_of(const PairSums& sums, const std::string& name) {
  const NameOptions complaint{"correlation: a column is constant"};
  const Tensor r =
      sums.products * rsqrt(sums.left_squares, complaint) * rsqrt(sums.right_squares, complaint);
  return clip(to_real(r, {.fraction_bits = sums.fraction_bits}), -1, 1, {name});
}

// The variance, or its root.
Tensor dispersion(const Tensor& x, const VarOptions& options, bool root) {
  const Sample sample(root ? "stddev" : "var", x, {options.axes, options.ddof, options.where});
  const Centred groups = centred(sample);
  const Tensor variance =
      lifted_average(sample, sample.total(square(groups.deviations)), sample.count());
  const Tensor value =
      out_of_units(root ? sqrt(variance) : variance, std::vector(root ? 1 : 2, groups.unit),
                   (root ? 1 : 2) * lift_of(sample), bits_as_real(x),
                   options.name.empty() ? sample.function() : options.name);
  return sample.result(value, options.keepdims, options.name);
}

}  // namespace

Tensor var(const Tensor& x, const VarOptions& options) {
  return dispersion(as_measured(x), options, false);
}

Tensor stddev(const Tensor& x, const VarOptions& options) {
  return dispersion(as_measured(x), options, true);
}

Tensor covariance(const Tensor& x, const Tensor& y, const CovarianceOptions& options) {
  return covariance_of(
      pair_of_vectors("covariance", x, y, {.ddof = options.ddof, .where = options.where}),
      options.name);
}

Tensor covariance(const Tensor& x, const CovarianceOptions& options) {
  return covariance_of(pairs_of_columns("covariance", as_measured(x), options.ddof, options.where),
                       options.name);
}

// One value has no correlation, so two are needed, as for a `ddof` of 1.
Tensor correlation(const Tensor& x, const Tensor& y, const CorrelationOptions& options) {
  return correlation_of(pair_of_vectors("correlation", x, y, {.ddof = 1, .where = options.where}),
                        options.name);
}

Tensor correlation(const Tensor& x, const CorrelationOptions& options) {
  return correlation_of(pairs_of_columns("correlation", as_measured(x), 1, options.where),
                        options.name);
}

Tensor standardize(const Tensor& x, const StandardizeOptions& options) {
  const Sample sample("standardize", as_measured(x), {options.axes, options.ddof, options.where});
  const Tensor deviations = centred(sample).deviations;
  const Tensor squares = one_if_zero(sample.total(square(deviations)));
  const Tensor inverse = scale(rsqrt(lifted_average(sample, squares, sample.count())),
                               std::ldexp(1.0, lift_of(sample)));
  const Tensor bounded = clip(inverse, 0, 3 * std::sqrt(static_cast<double>(sample.length())));
  return to_real(with_dropped_rows(deviations * bounded, kept_rows(x)),
                 {.fraction_bits = bits_as_real(x), .name = options.name});
}

Tensor mean_normalize(const Tensor& x, const MeanNormalizeOptions& options) {
  const Centred groups = centred(
      Sample("mean_normalize", as_measured(x), {.axes = options.axes, .where = options.where}));
  return to_real(
      with_dropped_rows(groups.deviations * reciprocal(one_if_zero(groups.range)), kept_rows(x)),
      {.fraction_bits = bits_as_real(x), .name = options.name});
}

}  // namespace mpc
