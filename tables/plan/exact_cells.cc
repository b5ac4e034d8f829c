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

Tensor sums_of_ulps(const Tensor& ulps, int fraction_bits, const Tensor& counted) {
  const int shift = exact_bits - fraction_bits;
  const int lowest_bits = half_limb_bits - shift % half_limb_bits;
  const Tensor upper = wrapping(floor_divide(ulps, two_to(lowest_bits)));
  const Tensor zero = broadcast_to(constant(0), ulps.shape());
  std::vector<Tensor> digits{upper, zero, zero};
  carry(digits);
  digits.insert(digits.begin(),
                (ulps - upper * two_to(lowest_bits)) * two_to(shift % half_limb_bits));

  std::vector<Tensor> square(2 * digits.size(), zero);
  for (std::size_t i = 0; i < digits.size(); ++i) {
    for (std::size_t j = i; j < digits.size(); ++j)
      square[i + j] = square[i + j] + digits[i] * digits[j] * (i == j ? 1 : 2);
  }
  carry(square);

  const auto first = static_cast<std::size_t>(shift / half_limb_bits);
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

}  // namespace

Digits digits_of(const Column& column, const Mask& counted) {
  if (const std::optional<Tensor> own = owners_form(column, Form::digits))
    return {or_else(counted, *own, 0), -exact_bits};
  const Tensor& values = numbers_of(column);
  const Tensor ulps = as_matrix(in_ulps(or_else(counted, values, 0)));
  const Tensor high = floor_divide(ulps + two_to(digit_bits - 1), two_to(digit_bits));
  const Tensor digits =
      concat({ulps - high * two_to(digit_bits), high, broadcast_to(constant(0), ulps.shape())},
             {.axis = 1});
  const Tensor one_ulp = state("ulp", constant(0x1p-40), {.fraction_bits = 40, .anonymous = true});
  return {wrapping(digits) * one_ulp, -values.type().fraction_bits,
          column.type() == ColumnType::real};
}

Tensor exact_sums_of(const Column& column) {
  const Mask counted = counted_places(column);
  if (const std::optional<Tensor> own = owners_form(column, Form::sums))
    return or_else(counted, *own, 0);
  const Tensor& values = numbers_of(column);
  return sums_of_ulps(in_ulps(or_else(counted, values, 0)), values.type().fraction_bits,
                      column.mask());
}

OrderCodes group_codes_of(const Column& column) {
  if (const std::optional<Tensor> own = owners_form(column, Form::extremes))
    return {reshape(slice(*own, {.axis = 1, .stop = 1}), {-1})};
  return {in_ulps(numbers_of(column)), numbers_of(column).type().fraction_bits};
}

OrderCodes order_codes_of(const Column& column) {
  const Mask counted = counted_places(column);
  const auto or_ends = [&](const Tensor& codes) {
    const Tensor ends = constant(std::vector{order_code(exact_limit), order_code(-exact_limit)});
    return where(as_matrix(column.mask()), codes, ends);
  };
  if (const std::optional<Tensor> own = owners_form(column, Form::extremes)) return {or_ends(*own)};
  const Tensor& values = numbers_of(column);
  const Tensor codes =
      apply(ops::check_range(), {in_ulps(or_else(counted, values, 0))},
            {{"low", -0x1p62}, {"high", 0x1p62}}, "the cells of " + column.name() + ", in ulps");
  return {or_ends(as_matrix(codes)), values.type().fraction_bits};
}

}  // namespace mpc::tables
