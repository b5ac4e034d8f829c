#include "mpc/io/columns/block_float.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "mpc/io/columns/columns.h"

namespace mpc {
namespace {

// The square of any double neither overflows nor vanishes in a long double.
static_assert(std::numeric_limits<long double>::max_exponent >= 4096);

// The mean is origin + shift, which are never added: that would round at the size of the offset and
// not of the spread. The origin is one of the values, so a constant column gives exact zeros.
struct Center {
  long double origin = 0;
  long double shift = 0;

  long double deviation(double value) const { return (value - origin) - shift; }
};

// The least e, from `lowest_exponent`, with squares <= 4^e.
int exponent_for(long double squares) {
  if (squares == 0) return lowest_exponent;
  int exponent = std::max(lowest_exponent, std::ilogb(squares) / 2 - 1);
  while (squares > std::ldexp(1.0L, 2 * exponent)) ++exponent;
  return exponent;
}

}  // namespace

std::vector<double> split_mantissas(std::span<const double> mantissas) {
  constexpr double ulps = 0x1p40;
  constexpr auto high_unit = static_cast<double>(1LL << high_word_shift);
  constexpr auto low_unit = static_cast<double>(1LL << low_word_shift);
  std::vector<double> words;
  words.reserve(2 * mantissas.size());
  for (const double mantissa : mantissas) {
    const double high = std::trunc(mantissa * high_unit * ulps) / ulps;
    words.push_back(high);
    words.push_back((mantissa * high_unit - high) * low_unit);
  }
  return words;
}

std::vector<int> to_block_float(std::span<double> values, std::size_t columns, bool centered) {
  const auto for_each_value = [&](auto visit) {
    for (std::size_t row = 0; row < values.size(); row += columns) {
      for (std::size_t column = 0; column < columns; ++column) visit(column, values[row + column]);
    }
  };

  std::vector<Center> centers(columns);
  if (centered && !values.empty()) {
    const std::size_t rows = values.size() / columns;
    for_each_value([&](std::size_t column, double value) {
      centers[column].shift += value - static_cast<long double>(values[column]);
    });
    for (std::size_t column = 0; column < columns; ++column) {
      centers[column] = {values[column], centers[column].shift / static_cast<long double>(rows)};
    }
  }

  std::vector<long double> squares(columns);
  for_each_value([&](std::size_t column, double value) {
    const long double deviation = centers[column].deviation(value);
    squares[column] += deviation * deviation;
  });

  std::vector<int> exponents;
  std::vector<long double> scales;
  for (const long double sum : squares) {
    exponents.push_back(exponent_for(sum));
    scales.push_back(std::ldexp(1.0L, -exponents.back()));
  }
  for_each_value([&](std::size_t column, double& value) {
    value = static_cast<double>(centers[column].deviation(value) * scales[column]);
  });
  return exponents;
}

}  // namespace mpc
