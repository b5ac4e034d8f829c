#include "mpc/io/columns/block_float.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <vector>

#include "io/csv_file.h"
#include "mpc/io/columns/columns.h"
#include "tercet/error.h"

namespace mpc {
namespace {

using ::testing::DoubleEq;
using ::testing::Each;
using ::testing::ElementsAre;

TEST(BlockFloat, TheExponentIsTheLeastThatBoundsTheNorm) {
  // The norms are 5, exactly 4, just above 4, and far below the lowest exponent.
  std::vector<double> values{3, 4, 4, 0x1p-1000, -4, 0, 0x1p-20, 0};
  EXPECT_THAT(to_block_float(values, 4, false), ElementsAre(3, 2, 3, lowest_exponent));
  EXPECT_THAT(values, ElementsAre(0.375, 1, 0.5, 0x1p-940, -0.5, 0, 0x1p-23, 0));
}

TEST(BlockFloat, ColumnsOfAnyScaleKeepEveryBit) {
  std::mt19937_64 random(1);
  for (int scale = -55; scale < 1020; scale += 7) {
    std::vector<double> column(3 + random() % 40);
    for (double& value : column) {
      value = std::ldexp(std::uniform_real_distribution(-1.0, 1.0)(random), scale);
    }
    std::vector<double> mantissas = column;
    const int exponent = to_block_float(mantissas, 1, false).front();
    double squares = 0;
    for (std::size_t i = 0; i < column.size(); ++i) {
      EXPECT_EQ(std::ldexp(mantissas[i], exponent), column[i]);
      squares += mantissas[i] * mantissas[i];
    }
    EXPECT_GT(squares, 0.25);
    EXPECT_LE(squares, 1);
  }
}

TEST(BlockFloat, CenteringLosesNothingToALargeOffset) {
  // The mean is 2^52 + 1/3, which no double holds.
  std::vector<double> values{0x1p52, 0x1p52, 0x1p52 + 1};
  EXPECT_THAT(to_block_float(values, 1, true), ElementsAre(0));
  EXPECT_THAT(values, ElementsAre(DoubleEq(-1.0 / 3), DoubleEq(-1.0 / 3), DoubleEq(2.0 / 3)));
}

TEST(BlockFloat, AConstantColumnCentersToExactZeros) {
  for (const double constant : {0.1, -1e308, 0.0, 5e-324}) {
    std::vector<double> values(10'007, constant);
    EXPECT_THAT(to_block_float(values, 1, true), ElementsAre(lowest_exponent));
    EXPECT_THAT(values, Each(0.0));
  }
}

TEST(BlockFloat, AFileGivesMantissasAndOneHotExponents) {
  const CsvFile file("a,b\n103,7\n97,7\n");
  // The bounds are those of the mantissas, not of the cells.
  EXPECT_EQ(read_columns({file.path(), {}, ColumnForm::mantissas, true}, {.bounds = {-1, 1}}),
            Array({2, 2}, {0.375, 0, -0.375, 0}));
  std::vector<std::int64_t> bits(256);
  bits[63] = bits[128] = 1;
  const ColumnSource exponents{file.path(), {}, ColumnForm::exponents, true};
  const Array expected({2, 128}, bits);
  EXPECT_EQ(read_columns(exponents, {.kind = Kind::integer}), expected);
  EXPECT_EQ(read_columns(exponents, {}), Array({2, 128}, expected.values()));
}

TEST(BlockFloat, AnExponentAboveTheRangeNamesItsColumn) {
  const CsvFile file("fits,huge\n1.4e20,1.5e20\n");
  EXPECT_EQ(read_columns({file.path(), {"fits"}, ColumnForm::exponents}, {}).values().back(), 1);
  for (const ColumnForm form : {ColumnForm::mantissas, ColumnForm::exponents}) {
    EXPECT_THAT([&] { read_columns({file.path(), {}, form}, {}); },
                ::testing::ThrowsMessage<InputError>(::testing::HasSubstr("column 'huge'")));
  }
}

}  // namespace
}  // namespace mpc
