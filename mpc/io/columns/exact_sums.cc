#include "mpc/io/columns/exact_sums.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <ranges>
#include <vector>

namespace mpc {
namespace {

using Lane = __int128;
constexpr int double_digits = std::numeric_limits<double>::digits;
constexpr Lane limb_base = Lane{1} << limb_bits;

// A lane has room for 2^32 such terms.
void add_shifted(std::span<Lane> lanes, std::int64_t digits, int shift) {
  lanes[shift / limb_bits] += digits * (Lane{1} << (shift % limb_bits));
}

// Leaves every lane but the last from 0 to below the base.
void carry(std::span<Lane> lanes) {
  for (std::size_t i = 0; i + 1 < lanes.size(); ++i) {
    lanes[i + 1] += lanes[i] >> limb_bits;
    lanes[i] &= limb_base - 1;
  }
}

// From the top, so that a negative number's leading limbs cancel exactly.
long double value_of_lanes(std::vector<Lane> lanes) {
  carry(lanes);
  long double value = 0;
  for (const Lane lane : lanes | std::views::reverse) {
    value = std::ldexp(value, limb_bits) + static_cast<long double>(lane);
  }
  return value;
}

}  // namespace

void ExactSums::add(double value) {
  ++count_;
  int exponent = 0;
  std::frexp(value, &exponent);
  const int shift = std::max(0, exponent - double_digits + exact_bits);
  const std::int64_t digits = std::llround(std::ldexp(value, exact_bits - shift));
  add_shifted(sum_, digits, shift);
  const Lane square = Lane{digits} * digits;
  const Lane high = square >> double_digits;
  add_shifted(squares_, static_cast<std::int64_t>(square - (high << double_digits)), 2 * shift);
  add_shifted(squares_, static_cast<std::int64_t>(high), 2 * shift + double_digits);
}

std::array<std::int64_t, sums_words> ExactSums::words() const {
  ExactSums carried = *this;
  carry(carried.sum_);
  carry(carried.squares_);
  std::array<std::int64_t, sums_words> words{count_};
  std::size_t next = 1;
  for (const Lane lane : carried.sum_) words.at(next++) = static_cast<std::int64_t>(lane);
  for (const Lane lane : carried.squares_) words.at(next++) = static_cast<std::int64_t>(lane);
  return words;
}

double mean_of(std::span<const std::int64_t> sum, std::int64_t count) {
  const long double total = std::ldexp(value_of_lanes({sum.begin(), sum.end()}), -exact_bits);
  return static_cast<double>(total / static_cast<long double>(count));
}

// n (n - 1) times the variance is n times the sum of squares, less the square of the sum.
double deviation_of(std::span<const std::int64_t> words) {
  const std::int64_t count = words[0];
  const auto sum = words.subspan(1, sum_limbs);
  std::vector<Lane> lanes;
  for (const std::int64_t limb : words.subspan(1 + sum_limbs)) lanes.push_back(Lane{count} * limb);
  for (std::size_t i = 0; i < sum.size(); ++i) {
    for (std::size_t j = 0; j < sum.size(); ++j) lanes[i + j] -= Lane{sum[i]} * sum[j];
  }
  const auto n = static_cast<long double>(count);
  return static_cast<double>(
      std::ldexp(std::sqrt(value_of_lanes(lanes) / n / (n - 1)), -exact_bits));
}

std::array<double, 3> exact_digits(double value) {
  double rest = std::round(std::ldexp(value, exact_bits));
  std::array<double, 3> digits{};
  for (double& digit : digits) {
    const double above = std::trunc(std::ldexp(rest, -digit_bits));
    digit = std::ldexp(rest - std::ldexp(above, digit_bits), -40);
    rest = above;
  }
  return digits;
}

std::int64_t order_code(double value) {
  const auto size = std::bit_cast<std::int64_t>(std::abs(value));
  return value < 0 ? -size : size;
}

double from_order_code(std::int64_t code) {
  const auto size = std::bit_cast<double>(std::abs(code));
  return code < 0 ? -size : size;
}

}  // namespace mpc
