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

u64 Ratio::floor_times(i128 high, u64 low) const {
  // The product is upper * 2^64 + lower, and long division keeps that form.
  const i128 low_product = i128{low} * numerator;
  i128 upper = high * numerator + (low_product >> 64);
  auto lower = static_cast<u64>(low_product);
  u128 remainder = 0;
  if (denominator != 1) {
    const i128 carried = (upper % denominator + denominator) % denominator;
    upper = (upper - carried) / denominator;
    remainder = static_cast<u128>(carried) << 64 | lower;
    lower = static_cast<u64>(remainder / denominator);
    remainder %= denominator;
  }
  if (exponent <= -64) return static_cast<u64>(upper >> std::min(-exponent - 64, 127));
  if (exponent <= 0) return static_cast<u64>((static_cast<u128>(upper) << 64 | lower) >> -exponent);

  // The division goes on past the point, 60 bits at a time.
  for (int left = exponent; left > 0; left -= 60) {
    const int bits = std::min(left, 60);
    lower <<= bits;
    if (remainder == 0) continue;
    remainder <<= bits;
    lower += static_cast<u64>(remainder / denominator);
    remainder %= denominator;
  }
  return lower;
}

}  // namespace mpc
