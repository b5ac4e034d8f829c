#include "analytics/models/long_numbers.h"

#include <cmath>
#include <cstdint>

#include "analytics/precision.h"
#include "tercet/compare.h"
#include "tercet/nn.h"
#include "tercet/ops.h"
#include "tercet/sources.h"

namespace mpc::analytics {
namespace {

constexpr int ring_bits = 64;
// A shift to the right is a product with a power of two, less this many bits.
constexpr int right_bits = fine_bits + word_shift;
// Beyond these, nothing is left of either word.
constexpr int least_shift = -right_bits - low_word_shift - 1;
constexpr int most_shift = ring_bits + low_word_shift;
constexpr int shift_count = most_shift - least_shift + 1;

// [shift_count, words]: 2^(shift + more) for the high word, and the same for a low one, or 0 where
// that exponent is not from 0 to `limit` - 1.
Tensor power_table(std::int64_t words, int more, int limit) {
  std::vector<std::int64_t> powers;
  for (int shift = least_shift; shift <= most_shift; ++shift) {
    for (int word = 0; word < words; ++word) {
      const int exponent = shift + more - word * low_word_shift;
      const bool held = exponent >= 0 && exponent < limit;
      powers.push_back(held ? static_cast<std::int64_t>(std::uint64_t{1} << exponent) : 0);
    }
  }
  return constant(Array({shift_count, words}, std::move(powers)));
}

Tensor with_last_axis(const Tensor& x) { return reshape(x, {x.shape()[0], x.shape()[1], 1}); }

Tensor both_words(const Long& x) {
  return concat({with_last_axis(x.high), with_last_axis(x.low)}, {.axis = 2});
}

}  // namespace

Tensor shifted(const Tensor& x, int shift) { return scale(x, std::ldexp(1.0, shift)); }

std::vector<Tensor> store_all(DisclosureLog& disclosure_log, const std::string& name,
                              const std::vector<Tensor>& values) {
  std::vector<Tensor> kept = disclosure_log.keep_all(name, values);
  for (Tensor& value : kept) value = bounded_by_construction(value);
  return kept;
}

Long store(DisclosureLog& disclosure_log, const std::string& name, const Long& x) {
  const std::vector<Tensor> words = store_all(disclosure_log, name, {x.high, x.low});
  return {words[0], words[1]};
}

Long long_rows(const Tensor& words) {
  return {slice(words, {.axis = 1, .step = 2}), slice(words, {.axis = 1, .start = 1, .step = 2})};
}

Tensor interleaved(const Long& x) { return reshape(both_words(x), {x.high.shape()[0], -1}); }

Tensor word_of(const Long& x, int shift) {
  const int low_shift = shift - low_word_shift;
  if (shift >= ring_bits) return shifted(x.low, low_shift);
  if (low_shift < -ring_bits) return shifted(x.high, shift);
  return shifted(x.high, shift) + shifted(x.low, low_shift);
}

// The finer word has wrapped, but its difference from the coarser one is small, and so is right.
Long long_of(const std::function<Tensor(int)>& word) {
  const Tensor high = word(0);
  return {high, word(low_word_shift) - shifted(high, low_word_shift)};
}

Long shifted(const Long& x, int shift) {
  return long_of([&](int more) { return word_of(x, shift + more); });
}

// A product that is used twice is rounded first, so the name keeps those of other shifts apart.
Tensor product_word(const Tensor& x, const Tensor& y, int shift) {
  return shifted(matmul(x, y, {.name = "times 2^" + std::to_string(shift)}), shift);
}

Tensor product_word(const Tensor& x, const Long& y, int shift) {
  const Tensor high = product_word(x, y.high, shift);
  const int low_shift = shift - low_word_shift;
  return low_shift < -ring_bits ? high : high + product_word(x, y.low, low_shift);
}

Long product(const Tensor& x, const Long& y, int shift) {
  return long_of([&](int more) { return product_word(x, y, shift + more); });
}

Long product(const Long& x, const Long& y, int shift) {
  return long_of([&](int more) {
    return product_word(x.high, y, shift + more) +
           product_word(x.low, y, shift + more - low_word_shift);
  });
}

Tensor row_squares(const Tensor& x, int shift) {
  const std::int64_t width = x.shape()[1];
  return reshape(product_word(reshape(x, {-1, 1, width}), reshape(x, {-1, width, 1}), shift), {-1});
}

void require_room(DisclosureLog& disclosure_log, const Tensor& x, int shift) {
  const double limit = std::ldexp(1.0, word_shift + 1 - shift);
  disclosure_log.keep("room", apply(ops::check_range(), {x}, {{"low", -limit}, {"high", limit}}),
                      fine_bits);
}

Tensor saturated(const Tensor& fine, const Tensor& rough, int shift) {
  const double limit = std::ldexp(1.0, word_shift - shift);
  const Tensor above = to_integer(rough > limit);
  const Tensor below = to_integer(rough < -limit);
  return fine * (1 - above - below) +
         shifted(to_real(above - below, {.fraction_bits = fine_bits}), word_shift);
}

Tensor choose(const Tensor& bit, const Tensor& yes, const Tensor& no) {
  return no + to_integer(bit) * (yes - no);
}

ColumnShifts::ColumnShifts(const Tensor& shifts)
    : chosen_(bounded_by_construction(
          to_integer(one_hot(clip(shifts, least_shift, most_shift) - least_shift, shift_count)))),
      ulps_(shifted(bounded_by_construction(to_real(chosen_, {.fraction_bits = fine_bits})),
                    -fine_bits)) {}

Tensor ColumnShifts::word(const Long& x) const { return words_of(both_words(x))(0); }

Long ColumnShifts::operator()(const Long& x) const { return long_of(words_of(both_words(x))); }

Long ColumnShifts::operator()(const Tensor& x) const {
  return long_of(words_of(with_last_axis(x)));
}

// Each word goes one way, and has a factor of zero for the other. To the left it may wrap.
std::function<Tensor(int)> ColumnShifts::words_of(const Tensor& words) const {
  return [this, words, by_column = transpose(words, {.axes = {1, 0, 2}})](int more) {
    const std::int64_t count = words.shape()[2];
    const Tensor left = matmul(chosen_, power_table(count, more, ring_bits));
    const Tensor right = matmul(ulps_, power_table(count, more + right_bits, right_bits));
    const Tensor lowered = product_word(by_column, with_last_axis(right), -word_shift);
    return sum(words * left, {.axes = {2}}) + transpose(reshape(lowered, {words.shape()[1], -1}));
  };
}

}  // namespace mpc::analytics
