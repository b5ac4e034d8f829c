#pragma once

#include <cstdint>
#include <span>

#include "mpc/core/word.h"

// The forms in which every suite takes and gives the values of real functions.
namespace mpc {

/// Of the argument of `exp2`, and of the result of `log2`.
inline constexpr int exponent_fraction_bits = 55;

inline constexpr int series_input_bits = 30;
inline constexpr int series_output_bits = 55;

/// Of the argument of `sine_series`, which counts turns, and of its result.
inline constexpr int turn_fraction_bits = 61;
inline constexpr int sines_fraction_bits = 60;

/// cosine * cos(k angle) + sine * sin(k angle), with the output's fraction bits.
struct Harmonic {
  std::int64_t cosine;
  std::int64_t sine;
  /// How many of those bits go to the factor that D deals. A and B's factor has the rest.
  int dealt_bits;
};

/// A function on [low, high], as a constant, a line and harmonics 1, 2, ... With X = x * 2^30, the
/// line is slope * X, and the angle is step * X, where 2^64 is a full turn. See tables.h.
struct FourierSeries {
  double low;
  double high;
  std::int64_t constant;
  std::int64_t slope;
  u64 step;
  std::span<const Harmonic> harmonics;
};

}  // namespace mpc
