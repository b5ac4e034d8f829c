#include "mpc/io/columns/exact_sums.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <vector>

namespace mpc {
namespace {

std::array<std::int64_t, sums_words> words_of(const std::vector<double>& values) {
  ExactSums sums;
  for (const double value : values) sums.add(value);
  return sums.words();
}

double mean_in(const std::array<std::int64_t, sums_words>& words) {
  return mean_of(std::span(words).subspan(1, sum_limbs), words[0]);
}

TEST(ExactSums, LoseNothingToCancellation) {
  EXPECT_EQ(mean_in(words_of({1e20, 0.75, -1e20})), 0.25);
  EXPECT_EQ(mean_in(words_of({-1e20, -0x1p-70, 1e20, 0})), -0x1p-72);
  EXPECT_EQ(deviation_of(words_of({-9e15, -9e15 + 1, -9e15 + 2})), 1);
  EXPECT_EQ(deviation_of(words_of({0.1, 0.1, 0.1})), 0);
}

TEST(ExactSums, HoldAtEveryScaleAndStayWithinTheirLimbs) {
  for (int exponent = -74; exponent <= 63; ++exponent) {
    const double unit = std::ldexp(-1.0, exponent);
    const auto words = words_of({3 * unit, 7 * unit, 11 * unit});
    EXPECT_EQ(mean_in(words), 7 * unit) << exponent;
    EXPECT_EQ(deviation_of(words), -4 * unit) << exponent;
    for (const std::int64_t word : words) EXPECT_LE(std::abs(word), std::int64_t{1} << limb_bits);
  }
}

TEST(OrderCodes, SortAsTheirNumbersAndComeBack) {
  const std::vector<double> rising{-1e20, -1, -5e-324, 0, 1e-300, 0.1, 0.1000000000000001, 1e20};
  for (std::size_t i = 0; i < rising.size(); ++i) {
    EXPECT_EQ(from_order_code(order_code(rising[i])), rising[i]);
    EXPECT_TRUE(i == 0 || order_code(rising[i - 1]) < order_code(rising[i]));
  }
  EXPECT_EQ(order_code(-0.0), order_code(0.0));
}

}  // namespace
}  // namespace mpc
