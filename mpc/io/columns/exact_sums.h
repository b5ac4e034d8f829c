#pragma once

#include <array>
#include <cstdint>
#include <span>

// Sums of numbers and of their squares without rounding, so that a variance loses nothing to
// cancellation. A number is a whole multiple of 2^-exact_bits, and a sum is a long integer in
// limbs, from the lowest. Sums are added limb by limb, which is free on shares.
namespace mpc {

inline constexpr int exact_bits = 74;
/// Numbers are smaller than this, and a file has no more rows.
inline constexpr double exact_limit = 0x1p67;
inline constexpr std::int64_t max_summed_rows = 100'000'000;

/// It leaves a word room for the total of a million limbs.
inline constexpr int limb_bits = 42;
inline constexpr std::int64_t sum_limbs = 4;
inline constexpr std::int64_t square_limbs = 8;
/// A count, then the sum, then the sum of the squares.
inline constexpr std::int64_t sums_words = 1 + sum_limbs + square_limbs;

class ExactSums {
 public:
  void add(double value);
  /// Each is at most 2^limb_bits in size, and only the sum's last limb may be negative.
  std::array<std::int64_t, sums_words> words() const;

 private:
  std::int64_t count_ = 0;
  std::array<__int128, sum_limbs> sum_{};
  std::array<__int128, square_limbs> squares_{};
};

/// The sum in some limbs, over `count`.
double mean_of(std::span<const std::int64_t> sum, std::int64_t count);
/// The sample standard deviation of at least two numbers, from their `words`.
double deviation_of(std::span<const std::int64_t> words);

/// A number as three digits of its own sign, from the lowest, in units of 2^-exact_bits. Each is
/// given as that many ulps of a real with 40 fraction bits.
inline constexpr int digit_bits = 48;
std::array<double, 3> exact_digits(double value);

/// An integer that sorts as the number does, and the way back.
std::int64_t order_code(double value);
double from_order_code(std::int64_t code);

}  // namespace mpc
