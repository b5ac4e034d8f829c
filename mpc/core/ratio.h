#pragma once

#include <algorithm>
#include <cstdint>

#include "mpc/core/word.h"

namespace mpc {

/// The exact number numerator / denominator * 2^exponent. Public constants travel in this form,
/// so that none is ever rounded to the fraction bits of a secret.
struct Ratio {
  /// Odd or zero, and below 2^53 in size.
  std::int64_t numerator = 0;
  /// Odd, positive and below 2^53.
  std::int64_t denominator = 1;
  int exponent = 0;

  /// factor / divisor * 2^shift. Both are finite, and the divisor is not zero.
  static Ratio of(double factor, double divisor, int shift);

  /// floor(value * this) modulo 2^64, for |value| <= 2^64.
  u64 floor_times(i128 value) const {
    if (denominator == 1 && exponent <= 0) {
      return static_cast<u64>(value * numerator >> std::min(-exponent, 127));
    }
    return floor_times(value >> 64, static_cast<u64>(value));
  }
  /// The same for the value high * 2^64 + low, with |high| <= 2^64.
  u64 floor_times(i128 high, u64 low) const;
};

}  // namespace mpc
