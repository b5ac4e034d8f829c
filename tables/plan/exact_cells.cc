#include "tables/plan/exact_cells.h"

#include <cmath>
#include <vector>

#include "mpc/io/columns/exact_sums.h"
#include "mpc/ops/builtin.h"
#include "tables/plan/cells.h"
#include "tercet/compare.h"

namespace mpc::tables {
namespace {

// Two of these make a limb, and the product of two has room in one.
constexpr int half_limb_bits = limb_bits / 2;

constexpr std::int64_t two_to(int exponent) { return std::int64_t{1} << exponent; }

Tensor as_matrix(const Tensor& vector) { return reshape(vector, {-1, 1}); }

// A share holds an integer exactly, and a double may not.
std::optional<Tensor> owners_form(const Column& column, Form form) {
  return column.type() == ColumnType::real ? column.cells()->form(form) : std::nullopt;
}

// Leaves every digit but the last from 0 to below 2^half_limb_bits.
void carry(std::vector<Tensor>& digits) {
  for (std::size_t i = 0; i + 1 < digits.size(); ++i) {
    const Tensor over = wrapping(floor_divide(digits[i], two_to(half_limb_bits)));
    digits[i] = digits[i] - over * two_to(half_limb_bits);
    digits[i + 1] = digits[i + 1] + over;
  }
}

// `count` limbs of the number whose half limbs are `digits`, from the position `first` on.
void append_limbs(std::vector<Tensor>& words, const std::vector<Tensor>& digits, std::size_t first,
                  std::int64_t count) {
  std::vector<Tensor> limbs(count, broadcast_to(constant(0), digits[0].shape()));
  for (std::size_t i = first; i < first + digits.size(); ++i)
    limbs.at(i / 2) = limbs.at(i / 2) + digits[i - first] * two_to(i % 2 == 0 ? 0 : half_limb_bits);
  words.insert(words.end(), limbs.begin(), limbs.end());
}

bool is_precise(const Tensor& values) { return values.type().fraction_bits == precise; }

// [places, count]: the digits of precise reals in units of 2^-unit. Only the last has a sign.
Tensor digits_in_base(const Tensor& values, std::int64_t unit, std::int64_t bits,
                      std::int64_t count) {
  return apply(ops::digits(), {values}, {{"unit", unit}, {"bits", bits}, {"count", count}});
}

std::vector<Tensor> half_limbs_of_precise(const Tensor& values) {
  constexpr std::int64_t count = 2 * sum_limbs - 1;
  const Tensor all = wrapping(digits_in_base(values, exact_bits, half_limb_bits, count));
  std::vector<Tensor> digits;
  digits.reserve(count);
  for (std::int64_t i = 0; i < count; ++i)
    digits.push_back(reshape(slice(all, {.axis = 1, .start = i, .stop = i + 1}), {-1}));
  return digits;
}

// Those of ulps times 2^shift, for a shift of less than a half limb.
std::vector<Tensor> half_limbs_of_ulps(const Tensor& ulps, int shift) {
  const int lowest_bits = half_limb_bits - shift;
  const Tensor upper = wrapping(floor_divide(ulps, two_to(lowest_bits)));
  const Tensor zero = broadcast_to(constant(0), ulps.shape());
  std::vector<Tensor> digits{upper, zero, zero};
  carry(digits);
  digits.insert(digits.begin(), (ulps - upper * two_to(lowest_bits)) * two_to(shift));
  return digits;
}

// Of the numbers that have these half limbs from the position `first` on.
Tensor sums_of_half_limbs(const std::vector<Tensor>& digits, std::size_t first,
                          const Tensor& counted) {
  const Tensor zero = broadcast_to(constant(0), counted.shape());
  std::vector<Tensor> square(2 * digits.size(), zero);
  for (std::size_t i = 0; i < digits.size(); ++i) {
    for (std::size_t j = i; j < digits.size(); ++j)
      square[i + j] = square[i + j] + digits[i] * digits[j] * (i == j ? 1 : 2);
  }
  carry(square);

  std::vector<Tensor> words{to_integer(counted)};
  append_limbs(words, digits, first, sum_limbs);
  append_limbs(words, square, 2 * first, square_limbs);
  std::ranges::transform(words, words.begin(), as_matrix);
  return concat(words, {.axis = 1});
}

// A vector of numbers times 2 to the power of their fraction bits, which makes them integers.
Tensor in_ulps(const Tensor& values) {
  if (values.type().kind != Kind::real) return to_integer(values);
  const int bits = values.type().fraction_bits;
  const Tensor whole = floor(values);
  // A fraction times 2^bits has room only beside half of those bits, so it goes in two steps.
  const Tensor upper = scale(values - whole, std::ldexp(1.0, bits / 2));
  const Tensor lower = scale(upper - floor(upper), std::ldexp(1.0, bits - bits / 2));
  return (to_integer(whole) * two_to(bits / 2) + to_integer(floor(upper))) *
             two_to(bits - bits / 2) +
         to_integer(lower);
}

// [places, 3]: digits that are at most half their base in size. The offset makes them so.
Tensor balanced_digits(const Tensor& values) {
  constexpr std::int64_t half = two_to(digit_bits - 1);
  if (is_precise(values)) {
    const double offset = std::ldexp(half, -precise) + std::ldexp(half, digit_bits - precise);
    return digits_in_base(values + offset, precise, digit_bits, 3) -
           constant(std::vector<std::int64_t>{half, half, 0});
  }
  const Tensor ulps = as_matrix(in_ulps(values));
  const Tensor high = floor_divide(ulps + half, two_to(digit_bits));
  return concat({ulps - high * two_to(digit_bits), high, broadcast_to(constant(0), ulps.shape())},
                {.axis = 1});
}

}  // namespace

Digits digits_of(const Column& column, const Mask& counted) {
  if (const std::optional<Tensor> own = owners_form(column, Form::digits))
    return {or_else(counted, *own, 0), -exact_bits};
  const Tensor& values = numbers_of(column);
  const Tensor digits = balanced_digits(or_else(counted, values, 0));
  const Tensor one_ulp = state("ulp", constant(0x1p-40), {.fraction_bits = 40, .anonymous = true});
  return {wrapping(digits) * one_ulp, -values.type().fraction_bits,
          column.type() == ColumnType::real};
}

Tensor exact_sums_of(const Column& column) {
  const Mask counted = counted_places(column);
  if (const std::optional<Tensor> own = owners_form(column, Form::sums))
    return or_else(counted, *own, 0);
  const Tensor values = or_else(counted, numbers_of(column), 0);
  if (is_precise(values))
    return sums_of_half_limbs(half_limbs_of_precise(values), 0, column.mask());
  const int shift = exact_bits - values.type().fraction_bits;
  return sums_of_half_limbs(half_limbs_of_ulps(in_ulps(values), shift % half_limb_bits),
                            shift / half_limb_bits, column.mask());
}

OrderCodes group_codes_of(const Column& column) {
  if (const std::optional<Tensor> own = owners_form(column, Form::extremes))
    return {reshape(slice(*own, {.axis = 1, .stop = 1}), {-1})};
  const Tensor& values = numbers_of(column);
  if (is_precise(values))
    return {apply(ops::order_code(), {or_else(counted_places(column), values, 0)})};
  return {in_ulps(values), values.type().fraction_bits};
}

OrderCodes order_codes_of(const Column& column) {
  const Mask counted = counted_places(column);
  const auto or_ends = [&](const Tensor& codes) {
    const Tensor ends = constant(std::vector{order_code(exact_limit), order_code(-exact_limit)});
    return where(as_matrix(column.mask()), codes, ends);
  };
  if (const std::optional<Tensor> own = owners_form(column, Form::extremes)) return {or_ends(*own)};
  const Tensor& values = numbers_of(column);
  if (is_precise(values)) return {or_ends(as_matrix(group_codes_of(column).codes))};
  const Tensor codes =
      apply(ops::check_range(), {in_ulps(or_else(counted, values, 0))},
            {{"low", -0x1p62}, {"high", 0x1p62}}, "the cells of " + column.name() + ", in ulps");
  return {or_ends(as_matrix(codes)), values.type().fraction_bits};
}

}  // namespace mpc::tables
