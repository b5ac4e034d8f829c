#include "analytics/models/scaled_columns.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "analytics/data_folder.h"
#include "analytics/joint/joint_table.h"

namespace mpc::analytics {
namespace {

// The one column of two stacked files, as its scaled form gives it back, and then its digits.
std::pair<std::vector<double>, double> rebuilt(const std::vector<std::string>& contents,
                                               const std::vector<std::int64_t>& rows,
                                               bool first_is_old_upload) {
  const DataFolder folder;
  Session session = Session::simulate({.seed = 7});
  DisclosureLog disclosure_log(session);
  Layout layout = lay_out(session, folder.write_all(contents));
  layout.parts[0].table.first_format = first_is_old_upload;
  const auto columns = tables::owners_columns(session, joint_table(disclosure_log, layout));
  const ScaledColumns scaled =
      scale_columns(disclosure_log, pool(disclosure_log, columns, {}).value(), rows);
  const auto open = [&](const Tensor& x) { return session.reveal(x).values(); };
  const double origin = open(scaled.origins)[0] * std::exp2(open(scaled.origin_exponents)[0]);
  const double unit = std::exp2(open(scaled.exponents)[0] - word_shift);
  std::vector<double> values = open(scaled.rows);
  for (double& value : values) value = origin + value * unit;
  return {values, open(scaled.digits)[0]};
}

TEST(ScaledColumns, KeepEveryDigitOfTheirRowsWhateverTheOtherRowsHold) {
  const auto [values, digits] = rebuilt({"x\n0.1\n-0.7\n", "x\n1e12\n0.3\n"}, {0, 1, 3}, false);
  EXPECT_THAT(values, testing::Pointwise(testing::DoubleNear(2e-16), {0.1, -0.7, 0.3}));
  EXPECT_GT(digits, 53);
}

TEST(ScaledColumns, OfAnUploadOfTheFirstReleaseHaveFortyBitsAndSaySo) {
  const auto [values, digits] = rebuilt({"x\n0.1\n-0.7\n", "x\n0.3\n"}, {0, 1, 2}, true);
  EXPECT_THAT(values, testing::Pointwise(testing::DoubleNear(1e-12), {0.1, -0.7, 0.3}));
  EXPECT_EQ(digits, 40);
}

}  // namespace
}  // namespace mpc::analytics
