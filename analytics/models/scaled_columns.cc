#include "analytics/models/scaled_columns.h"

#include <cmath>

#include "analytics/precision.h"
#include "tercet/compare.h"
#include "tercet/nn.h"
#include "tercet/ops.h"
#include "tercet/sources.h"

namespace mpc::analytics {
namespace {

constexpr int norm_bits = fine_bits + word_shift;
// A high word with a norm of fewer bits says little of a column's size, but lets all of the column
// fit one word.
constexpr int faint_norm_bits = norm_bits - low_word_shift;

// The least k at which x, in ulps, is below 2^(k * step).
Tensor digits_in(const Tensor& x, int step) {
  std::vector<double> powers;
  for (int bits = 0; bits <= norm_bits; bits += step) {
    powers.push_back(std::ldexp(1.0, bits - fine_bits));
  }
  return bounded_by_construction(
      sum(to_integer(reshape(x, {-1, 1}) >= constant(powers)), {.axes = {1}}));
}

// How far a long column is shifted to fill a word, from the norms of its high word and of the word
// that ends where the low one does.
Tensor zoom_for(const Tensor& high_bits, const Tensor& whole_bits) {
  return norm_bits - choose(high_bits > faint_norm_bits, high_bits, whole_bits - low_word_shift);
}

struct Measured {
  Tensor means;
  Tensor bits;
};

Measured measure_words(DisclosureLog& disclosure_log, const Tensor& x) {
  const Tensor means = column_means(x);
  const std::vector<Tensor> kept =
      store_all(disclosure_log, "scaling/sizes", {means, bits_of_norms(x - means)});
  return {kept[0], kept[1]};
}

}  // namespace

Tensor bits_of_norms(const Tensor& x) {
  const Tensor columns = transpose(x);
  const Tensor high = row_squares(columns, fine_bits - norm_bits);
  // Rounding may have raised a high part of 0 to 1.
  return choose(high > std::ldexp(1.0, -fine_bits), digits_in(high, 2) + norm_bits / 2,
                digits_in(row_squares(columns, fine_bits), 2));
}

Tensor column_means(const Tensor& x) {
  const auto rows = static_cast<double>(x.shape()[0]);
  const Tensor rough = shifted(sum(shifted(x, -word_shift), {.axes = {0}}) / rows, word_shift);
  return rough + (sum(x, {.axes = {0}}) - rough * x.shape()[0]) / rows;
}

// Taking away the first row is exact, so a constant column becomes zeros.
ScaledColumns scale_columns(DisclosureLog& disclosure_log, const Columns& columns,
                            const std::vector<std::int64_t>& rows) {
  const Tensor words = bounded_by_construction(columns.mantissas);
  const Long x =
      long_rows(std::ssize(rows) == words.shape()[0] ? words : take(words, constant(rows)));
  const Long first = long_rows(slice(words, {.start = rows.front(), .stop = rows.front() + 1}));
  const Measured high = measure_words(disclosure_log, x.high - first.high);
  const Measured whole = measure_words(disclosure_log, word_of(x - first, low_word_shift));

  const Tensor faint = to_integer(high.bits <= faint_norm_bits);
  const Long origin{first.high + high.means * (1 - faint), (first.low + whole.means) * faint};
  const Tensor zoom = zoom_for(high.bits, whole.bits);
  const Tensor units = bounded_by_construction(columns.exponents);
  const Tensor exponents = units - zoom + word_shift;
  const Tensor origin_sizes =
      units - fine_bits + digits_in(abs(word_of(origin, 0)) + std::ldexp(2.0, -fine_bits), 1);
  const Tensor origin_exponents = maximum(origin_sizes, exponents) - word_shift;
  const Tensor varies = to_integer(zoom < norm_bits + low_word_shift);

  constexpr int double_bits = 53;
  const int row_bits = std::ilogb(static_cast<double>(rows.size())) / 2;
  const Tensor rounded = maximum(origin_sizes, exponents - row_bits) - columns.ulps < double_bits;
  const Tensor digits = exponents - columns.ulps + 200 * (1 - to_integer(rounded) * varies);
  const std::vector<Tensor> kept =
      store_all(disclosure_log, "scaling/columns",
                {ColumnShifts(zoom).word(x - origin), exponents,
                 reshape(ColumnShifts(units - origin_exponents).word(origin), {-1}),
                 origin_exponents, varies, digits});
  return {kept[0], kept[1], kept[2], kept[3], kept[4], kept[5]};
}

ScaledColumns slice_columns(const ScaledColumns& columns, std::int64_t start, std::int64_t stop) {
  const auto part = [=](const Tensor& x) {
    return slice(x, {.axis = -1, .start = start, .stop = stop});
  };
  return {part(columns.rows),    part(columns.exponents),
          part(columns.origins), part(columns.origin_exponents),
          part(columns.varies),  part(columns.digits)};
}

Tensor squares_as_floats(DisclosureLog& disclosure_log, const Long& x, const Tensor& shift) {
  const Long kept = store(disclosure_log, "squares", x);
  const Tensor zoom =
      zoom_for(bits_of_norms(kept.high), bits_of_norms(word_of(kept, low_word_shift)));
  const Tensor fractions = row_squares(transpose(ColumnShifts(zoom).word(kept)), -2 * word_shift);
  const Tensor exponents = to_real(2 * (shift + word_shift - zoom), {.fraction_bits = fine_bits});
  return disclosure_log.store("squares", reshape(concat({fractions, exponents}), {2, -1}),
                              fine_bits);
}

}  // namespace mpc::analytics
