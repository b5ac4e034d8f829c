#include "mpc/core/ratio.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

namespace mpc {
namespace {

// value = odd * 2^exponent.
std::pair<std::int64_t, int> odd_and_exponent(double value) {
  int exponent = 0;
  const auto mantissa = static_cast<std::int64_t>(std::frexp(value, &exponent) * 0x1p53);
  const int zeros = std::countr_zero(static_cast<u64>(mantissa));
  return {mantissa >> zeros, exponent - 53 + zeros};
}

}  // namespace

Ratio Ratio::of(double factor, double divisor, int shift) {
  if (factor == 0) return {};
  const auto [top, top_exponent] = odd_and_exponent(divisor < 0 ? -factor : factor);
  if (divisor == 1) return {top, 1, top_exponent + shift};
  const auto [bottom, bottom_exponent] = odd_and_exponent(std::abs(divisor));
  const std::int64_t common = std::gcd(top, bottom);
  return {top / common, bottom / common, top_exponent - bottom_exponent + shift};
}

u64 Ratio::floor_times(i128 value) const {
  i128 quotient = value * numerator;
  i128 remainder = 0;
  if (denominator != 1) {
    remainder = quotient % denominator;
    if (remainder < 0) remainder += denominator;
    quotient = (quotient - remainder) / denominator;
  }
  if (exponent <= 0) return static_cast<u64>(quotient >> std::min(-exponent, 127));

  // Long division goes on, 60 bits at a time.
  auto result = static_cast<u64>(quotient);
  for (int left = exponent; left > 0; left -= 60) {
    const int bits = std::min(left, 60);
    result <<= bits;
    if (remainder == 0) continue;
    remainder <<= bits;
    result += static_cast<u64>(remainder / denominator);
    remainder %= denominator;
  }
  return result;
}

}  // namespace mpc
