#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <vector>

#include "cli/loss_plot.h"
#include "cli/text.h"

namespace mpc::cli {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Text, PrintableKeepsOrdinaryTextInAnyScript) {
  EXPECT_EQ(printable("größe, 年齢 😀"), "größe, 年齢 😀");
}

TEST(Text, PrintableEscapesWhatCouldDriveATerminal) {
  EXPECT_EQ(printable("\x1b[2J\r\n\x7f"), R"(\x1b[2J\x0d\x0a\x7f)");
  EXPECT_EQ(printable("\xc2\x9b"), R"(\xc2\x9b)");
  EXPECT_EQ(printable(std::string{'\xe2', '\x80', '\xae'}), R"(\xe2\x80\xae)");
}

TEST(Text, PrintableEscapesMalformedUtf8) {
  EXPECT_EQ(printable("\x9b \xc1\x81 \xed\xa0\x80 \xe2\x82"),
            R"(\x9b \xc1\x81 \xed\xa0\x80 \xe2\x82)");
}

TEST(Text, NumbersAreGroupedAndScaled) {
  EXPECT_EQ(format_count(999), "999");
  EXPECT_EQ(format_count(1'234'567), "1,234,567");
  EXPECT_EQ(format_bytes(999), "999 B");
  EXPECT_EQ(format_bytes(999'960), "1.0 MB");
  EXPECT_EQ(format_bytes(2'500'000'000), "2.5 GB");
}

TEST(LossPlot, DrawsAStraightFallAsADiagonalInAscii) {
  EXPECT_EQ(plot_loss({.width = 31}, std::vector<double>{9, 5, 1}, "Mean squared error by step"),
            "Mean squared error by step\n"
            "         9 +*\n"
            "           | **\n"
            "           |   **\n"
            "           |     **\n"
            "         5 +       **\n"
            "           |         **\n"
            "           |           **\n"
            "           |             **\n"
            "         1 +               **\n"
            "           +-----------------\n"
            "            0               2\n");
}

TEST(LossPlot, UsesALogScaleForAWideRangeOfPositiveLosses) {
  EXPECT_THAT(plot_loss({}, std::vector<double>{1e4, 1}, "Mean squared error by step"),
              HasSubstr(" 100 +"));
  EXPECT_THAT(plot_loss({}, std::vector<double>{1e4, 0}, "Mean squared error by step"),
              HasSubstr(" 5000 +"));
}

TEST(LossPlot, DrawsAConstantLossAlongTheBottomInBraille) {
  const std::string plot =
      plot_loss({.unicode = true}, std::vector<double>{0, 0, 0}, "Mean squared error by step");
  EXPECT_THAT(plot, HasSubstr("0 ┤⣀⣀⣀"));
  EXPECT_THAT(plot, Not(HasSubstr("\x1b")));
}

}  // namespace
}  // namespace mpc::cli
