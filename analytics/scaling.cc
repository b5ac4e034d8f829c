#include "analytics/scaling.h"

#include <cmath>
#include <vector>

#include "analytics/precision.h"
#include "tercet/math.h"

namespace mpc::analytics {
namespace {

// A gain is from about 1 to 2^40, so it has room for these fraction bits and needs no more.
constexpr int gain_bits = 20;
// Aligning and centring leave a constant column up to this far from zero.
constexpr double noise = 4.0 / (std::int64_t{1} << fine_bits);

// A variance of mantissas may be 2^-76, which no fixed-point number holds. This never underflows.
Tensor mean_deviation(Ledger& ledger, const Tensor& centered) {
  return ledger.keep("scaling/deviation", mean(abs(centered), {.axes = {0}}), fine_bits);
}

}  // namespace

// Dividing by the mean absolute deviation brings the variance between 1 and the number of rows.
Moments measure(Ledger& ledger, const Tensor& mantissas) {
  const Tensor means = ledger.keep("scaling/means", mean(mantissas, {.axes = {0}}), fine_bits);
  const Tensor centered = mantissas - means;
  const Tensor deviation = mean_deviation(ledger, centered);
  // The reciprocal itself may be too large for `fine_bits`, so it is taken in two halves.
  const Tensor root = rsqrt(maximum(deviation, noise));
  const Tensor half = to_real(root, {.fraction_bits = gain_bits});
  const Tensor rough = ledger.keep("scaling/rough", half * half * (deviation > noise), gain_bits);

  const Tensor scaled = ledger.keep("scaling/scaled", centered * rough, gain_bits);
  const Tensor variance = ledger.keep(
      "scaling/variance", maximum(mean(square(scaled), {.axes = {0}}), 0.5), working_bits);
  const Tensor excess = ledger.keep("scaling/excess", sqrt(variance), gain_bits);
  return {.means = means,
          .spreads = ledger.keep("scaling/spreads", deviation * excess * (rough > 0), fine_bits),
          .gains = ledger.keep("scaling/gains", rough / excess, gain_bits)};
}

Tensor varies(Ledger& ledger, const Tensor& centered) {
  return to_real(mean_deviation(ledger, centered) > noise);
}

InputScaling blank_input_scaling(std::int64_t columns) {
  return {.exponents = blank_state("input/exponents", {columns}, Kind::integer),
          .means = blank_state("input/means", {columns}, Kind::real, fine_bits),
          .gains = blank_state("input/gains", {columns}, Kind::real, gain_bits)};
}

OutputScaling blank_output_scaling() {
  return {.exponent = blank_state("output/exponent", {1}, Kind::integer),
          .mean = blank_state("output/mean", {1}, Kind::real, fine_bits),
          .spread = blank_state("output/spread", {1}, Kind::real, fine_bits)};
}

InputScaling input_scaling(Ledger& ledger, const Columns& columns, const Tensor& means,
                           const Tensor& gains) {
  const InputScaling scaling = blank_input_scaling(means.shape()[0]);
  ledger.run(Program("scaling/input")
                 .update(scaling.exponents, columns.exponents)
                 .update(scaling.means, means)
                 .update(scaling.gains, gains));
  return scaling;
}

OutputScaling output_scaling(Ledger& ledger, const Columns& label, const Tensor& mean,
                             const Tensor& spread) {
  const OutputScaling scaling = blank_output_scaling();
  ledger.run(Program("scaling/output")
                 .update(scaling.exponent, label.exponents)
                 .update(scaling.mean, mean)
                 .update(scaling.spread, spread));
  return scaling;
}

StateDict state_dict(const InputScaling& scaling) {
  return {{"input.exponents", scaling.exponents},
          {"input.means", scaling.means},
          {"input.gains", scaling.gains}};
}

StateDict state_dict(const OutputScaling& scaling) {
  return {{"output.exponent", scaling.exponent},
          {"output.mean", scaling.mean},
          {"output.spread", scaling.spread}};
}

// The factor 2^shift is looked up in a table. Its first entry leaves nothing of a mantissa, and its
// last does not fit `fine_bits`, so clipping the shift hides no error.
Tensor to_units_of(Ledger& ledger, const InputScaling& scaling, const Columns& columns) {
  constexpr int least = -fine_bits;
  constexpr int most = 63 - fine_bits;
  std::vector<std::int64_t> shifts;
  std::vector<double> powers;
  for (int shift = least; shift <= most; ++shift) {
    shifts.push_back(shift);
    powers.push_back(std::ldexp(1.0, shift));
  }
  const Tensor difference = ledger.keep("scaling/exponents", columns.exponents) - scaling.exponents;
  // A column that was constant plays no part, whatever it holds now.
  const Tensor shift = clip(where(scaling.gains > 0, difference, 0), least, most);
  const Tensor chosen =
      to_real(reshape(shift, {-1, 1}) == constant(shifts), {.fraction_bits = fine_bits});
  const Tensor factors =
      ledger.keep("scaling/factors", sum(chosen * constant(powers), {.axes = {1}}), fine_bits);
  return ledger.keep("scaling/mantissas", columns.mantissas, fine_bits) * factors;
}

Tensor standardize(Ledger& ledger, const InputScaling& scaling, const Tensor& mantissas,
                   int fraction_bits) {
  return ledger.keep("standardized", (mantissas - scaling.means) * scaling.gains, fraction_bits);
}

Tensor restore(const OutputScaling& scaling, const Tensor& outputs) {
  return outputs * scaling.spread + scaling.mean;
}

}  // namespace mpc::analytics
