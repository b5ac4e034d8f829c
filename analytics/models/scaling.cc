#include "analytics/models/scaling.h"

#include <cmath>
#include <vector>

#include "analytics/precision.h"
#include "tercet/compare.h"
#include "tercet/math.h"

namespace mpc::analytics {
namespace {

// A gain is at least about 1, so it needs no more fraction bits than these.
constexpr int gain_bits = 20;

// The values and the origin may each wrap in these units, and still give the right difference.
// A column that was constant is shifted away, whatever it holds now.
Long in_units_of(DisclosureLog& disclosure_log, const Columns& columns, const Tensor& exponents,
                 const std::optional<Origins>& origins, const Tensor& varies,
                 const std::optional<Tensor>& usable) {
  constexpr int away = -1000;
  const Tensor own = bounded_by_construction(columns.exponents);
  const Tensor units = bounded_by_construction(exponents) + far_shift;
  Long x = ColumnShifts(where(varies, own - units, away))(
      long_rows(bounded_by_construction(columns.mantissas)));
  Tensor size = units - far_shift;
  if (origins) {
    const Tensor origin_exponents = bounded_by_construction(origins->exponents);
    x = x - ColumnShifts(origin_exponents -
                         units)(bounded_by_construction(reshape(origins->values, {1, -1})));
    size = origin_exponents + word_shift;
  }
  if (usable) x = {x.high * to_integer(*usable), x.low * to_integer(*usable)};

  const Tensor may_wrap = varies & (own + high_word_shift - size > far_shift + word_shift + 2);
  require_room(disclosure_log, to_real(may_wrap, {.fraction_bits = fine_bits}), word_shift + 2);
  x = store(disclosure_log, "scaling/mantissas", x);
  require_room(disclosure_log, x.high, 0);
  return x;
}

}  // namespace

// The norms are near 1, so the sums of squares keep their digits.
Moments measure(DisclosureLog& disclosure_log, const ScaledColumns& columns) {
  const Tensor means = disclosure_log.store("scaling/means", column_means(columns.rows), fine_bits);
  const Tensor squares = disclosure_log.keep(
      "scaling/squares", row_squares(transpose(columns.rows - means), -2 * word_shift), fine_bits);
  const Tensor held = clip(squares, 1e-6, 2.0);
  const Tensor varies = disclosure_log.keep("scaling/varies", columns.varies) > 0;
  const double root = std::sqrt(static_cast<double>(columns.rows.shape()[0]));
  const std::vector<Tensor> kept = disclosure_log.keep_all(
      "scaling/moments",
      {shifted(means, -word_shift), where(varies, sqrt(held) / root, 0),
       where(varies, to_real(rsqrt(held), {.fraction_bits = gain_bits}) * root, 0)});
  return {.means = kept[0], .spreads = kept[1], .gains = kept[2]};
}

InputScaling blank_input_scaling(std::int64_t columns, bool with_origins) {
  InputScaling scaling{.exponents = blank_state("input/exponents", {columns}, Kind::integer),
                       .means = blank_state("input/means", {columns}, Kind::real, fine_bits),
                       .gains = blank_state("input/gains", {columns}, Kind::real, gain_bits)};
  if (with_origins) {
    scaling.origins = {blank_state("input/origins", {columns}, Kind::real, fine_bits),
                       blank_state("input/origin exponents", {columns}, Kind::integer)};
  }
  return scaling;
}

OutputScaling blank_output_scaling() {
  return {.exponent = blank_state("output/exponent", {1}, Kind::integer),
          .mean = blank_state("output/mean", {1}, Kind::real, fine_bits),
          .spread = blank_state("output/spread", {1}, Kind::real, fine_bits)};
}

InputScaling input_scaling(DisclosureLog& disclosure_log, const ScaledColumns& columns,
                           const Tensor& means, const Tensor& gains) {
  const InputScaling scaling = blank_input_scaling(columns.exponents.shape()[0]);
  const Origins& origins = scaling.origins.value();
  disclosure_log.run(Program("scaling/input")
                         .update(scaling.exponents, columns.exponents * columns.varies)
                         .update(scaling.means, means)
                         .update(scaling.gains, gains)
                         .update(origins.values, columns.origins * columns.varies)
                         .update(origins.exponents, columns.origin_exponents * columns.varies));
  return scaling;
}

// A word holds the origin and the spread alike, in the units of whichever needs the larger.
OutputScaling output_scaling(DisclosureLog& disclosure_log, const ScaledColumns& label,
                             const Tensor& mean, const Tensor& spread) {
  const Tensor exponent = maximum(label.exponents, label.origin_exponents);
  const auto in_units = [&](const Tensor& x, const Tensor& from) {
    const Tensor word = bounded_by_construction(reshape(x, {1, 1}));
    return reshape(ColumnShifts(from - exponent)(word).high, {1});
  };
  const OutputScaling scaling = blank_output_scaling();
  disclosure_log.run(Program("scaling/output")
                         .update(scaling.exponent, exponent)
                         .update(scaling.mean, in_units(mean, label.exponents) +
                                                   in_units(label.origins, label.origin_exponents))
                         .update(scaling.spread, in_units(spread, label.exponents)));
  return scaling;
}

StateDict state_dict(const InputScaling& scaling) {
  StateDict states{{"input.exponents", scaling.exponents},
                   {"input.means", scaling.means},
                   {"input.gains", scaling.gains}};
  if (scaling.origins) {
    states.emplace("input.origins", scaling.origins->values);
    states.emplace("input.origin_exponents", scaling.origins->exponents);
  }
  return states;
}

StateDict state_dict(const OutputScaling& scaling) {
  return {{"output.exponent", scaling.exponent},
          {"output.mean", scaling.mean},
          {"output.spread", scaling.spread}};
}

Long far_mantissas(DisclosureLog& disclosure_log, const InputScaling& scaling,
                   const Columns& columns, const std::optional<Tensor>& usable) {
  return in_units_of(disclosure_log, columns, scaling.exponents, scaling.origins, scaling.gains > 0,
                     usable);
}

Long far_mantissas(DisclosureLog& disclosure_log, const ScaledColumns& scaling,
                   const Columns& label) {
  return in_units_of(disclosure_log, label, scaling.exponents,
                     Origins{scaling.origins, scaling.origin_exponents}, to_bit(constant(1)), {});
}

Tensor checked_word(DisclosureLog& disclosure_log, const Long& x, int shift) {
  require_room(disclosure_log, x.high, shift);
  return disclosure_log.keep("word", word_of(x, shift), fine_bits);
}

Tensor standardize(DisclosureLog& disclosure_log, const InputScaling& scaling,
                   const Tensor& mantissas, int fraction_bits) {
  return disclosure_log.keep("standardized", (mantissas - scaling.means) * scaling.gains,
                             fraction_bits);
}

Tensor restore(const OutputScaling& scaling, const Tensor& outputs) {
  return outputs * scaling.spread + scaling.mean;
}

}  // namespace mpc::analytics
