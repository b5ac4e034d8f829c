#include "mpc/io/csv/numbers.h"

#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstdio>
#include <random>

namespace mpc {
namespace {

Decimal decimal(std::string_view cell, char mark = '.') {
  Decimal number;
  EXPECT_TRUE(number.read(cell, mark)) << cell;
  return number;
}

TEST(Numbers, EverySpellingOfAValueGivesIt) {
  for (const char* cell : {"1234567.5", "+1234567.50", "001234567.5", "1,234,567.5", "12,34,567.5",
                           "1 234 567.5", "1'234'567.5", "1.2345675E+06", "12345675e-1"}) {
    EXPECT_EQ(decimal(cell).real(), 1234567.5) << cell;
  }
  for (const char* cell : {"-1234,5", "−1.234,5", "-1\u202F234,5", "-1,2345e3", "-,12345e4"}) {
    EXPECT_EQ(decimal(cell, ',').real(), -1234.5) << cell;
  }
}

TEST(Numbers, LookalikesAreNotNumbers) {
  for (const char* cell :
       {"", "-", ".", "e5", "1e", "--1", "1-", "0x10", "1 2", "1.2.3", "1,23,4", "01.02.2024",
        "12.34.567", "0 123", "1234 567", "1 234'567", "5%", "inf"}) {
    EXPECT_FALSE(is_number(cell)) << cell;
  }
}

TEST(Numbers, APrintedDoubleReadsBackExactly) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 5000; ++trial) {
    const auto value = std::bit_cast<double>(random());
    if (!std::isfinite(value)) continue;
    std::array<char, 1500> text{};
    std::snprintf(text.data(), text.size(), trial % 10 == 0 ? "%.1100f" : "%.17g", value);
    EXPECT_EQ(decimal(text.data()).real(), value) << text.data();
  }
}

TEST(Numbers, TinyValuesVanishAndHugeOnesAreRefused) {
  EXPECT_EQ(decimal("1e-99999999999999999999").real(), 0.0);
  EXPECT_EQ(decimal("0e99999999999999999999").real(), 0.0);
  EXPECT_EQ(decimal("1.8e308").real(), std::nullopt);
}

TEST(Numbers, IntegersAreExactOrRefused) {
  EXPECT_EQ(decimal("9,223,372,036,854,775,807.00").integer(), INT64_MAX);
  EXPECT_EQ(decimal("-9.223372036854775808e18").integer(), INT64_MIN);
  EXPECT_EQ(decimal("1200e-2").integer(), 12);
  EXPECT_EQ(decimal("-0.0").integer(), 0);
  for (const char* cell : {"9223372036854775808", "-9223372036854775809", "1e19", "2e999999999",
                           "18446744073709551617", "1.00000000000000000001"}) {
    EXPECT_EQ(decimal(cell).integer(), std::nullopt) << cell;
  }
}

}  // namespace
}  // namespace mpc
