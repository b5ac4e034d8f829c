#include "analytics/recipes/memory.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "analytics/recipes/recipe.h"

// Each figure is the largest peak resident memory of a party's process, in MiB, for that command on
// files of random numbers. In the joins, four fifths of the keys match.
namespace mpc::analytics {
namespace {

enum class Files : char { one, side_by_side, stacked, joined, three_joined };

struct Tables {
  std::vector<TableInfo> infos{};
  std::vector<std::string> names{};
  std::optional<std::string> key{};
};

// The columns are x0, x1, ... and y.
Tables tables_of(std::int64_t rows, int features, Files files) {
  Tables tables;
  if (files == Files::joined || files == Files::three_joined) tables.key = "id";
  const int count = files == Files::one ? 1 : 2 + (files == Files::three_joined ? 1 : 0);
  for (int file = 0; file < count; ++file) {
    TableInfo info{.columns = {}, .rows = files == Files::stacked ? rows / count : rows};
    if (tables.key) info.columns.push_back(*tables.key);
    for (int j = 0; j <= features; ++j) {
      if (files != Files::stacked && j * count / (features + 1) != file) continue;
      info.columns.push_back(j == features ? "y" : fmt::format("x{}", j));
    }
    tables.infos.push_back(info);
    tables.names.push_back(fmt::format("party{}:table", file));
  }
  return tables;
}

void expect_a_little_over(std::int64_t estimate, double used) {
  const double ratio = static_cast<double>(estimate >> 20) / used;
  EXPECT_GE(ratio, 1) << used;
  EXPECT_LE(ratio, 1.5) << used;
}

template <class Options>
void expect_estimate(double used, const Tables& tables, Options options) {
  options.files = tables.names;
  options.key = tables.key;
  expect_a_little_over(propose(options, tables.infos, {}).memory, used);
}

TEST(MemoryEstimates, OfTrainingAreWithinOneAndAHalfTimesTheUse) {
  const TrainOptions linear{.label = "y"};
  expect_estimate(30, tables_of(100, 2, Files::one), linear);
  expect_estimate(117, tables_of(100'000, 1, Files::one), linear);
  expect_estimate(120, tables_of(600, 200, Files::side_by_side), linear);
  expect_estimate(247, tables_of(40'000, 19, Files::side_by_side), linear);
  expect_estimate(844, tables_of(200'000, 19, Files::side_by_side), linear);
  expect_estimate(283, tables_of(40'000, 19, Files::stacked), linear);
  expect_estimate(324, tables_of(40'000, 19, Files::joined), linear);
  expect_estimate(540, tables_of(300'000, 1, Files::joined), linear);
  expect_estimate(238, tables_of(50'000, 2, Files::three_joined), linear);

  const TrainOptions logistic{.label = "y", .model = ModelKind::logistic};
  expect_estimate(196, tables_of(100'000, 1, Files::one), logistic);
  expect_estimate(246, tables_of(40'000, 19, Files::side_by_side), logistic);
  expect_estimate(579, tables_of(100'000, 13, Files::joined), logistic);

  const auto mlp = [](const std::vector<std::int64_t>& hidden) {
    return TrainOptions{.label = "y", .model = ModelKind::mlp, .hidden = hidden};
  };
  expect_estimate(244, tables_of(40'000, 19, Files::side_by_side), mlp({32}));
  expect_estimate(120, tables_of(10'000, 2, Files::one), mlp({256}));
  expect_estimate(86, tables_of(100, 2, Files::one), mlp({512, 512}));
}

TEST(MemoryEstimates, OfDescriptionsAreWithinOneAndAHalfTimesTheUse) {
  const DescribeOptions plain;
  const DescribeOptions grouped{.by = "y"};
  const DescribeOptions medians{.statistics = {.median = true}};
  expect_estimate(31, tables_of(40'000, 19, Files::stacked), plain);
  expect_estimate(252, tables_of(50'000, 1, Files::joined), plain);
  expect_estimate(754, tables_of(40'000, 19, Files::joined), plain);
  expect_estimate(258, tables_of(100'000, 1, Files::side_by_side), grouped);
  expect_estimate(500, tables_of(50'000, 9, Files::side_by_side), grouped);
  expect_estimate(374, tables_of(40'000, 5, Files::joined), grouped);
  expect_estimate(245, tables_of(200'000, 1, Files::one), medians);
  expect_estimate(321, tables_of(20'000, 19, Files::side_by_side), medians);
  expect_estimate(518, tables_of(40'000, 5, Files::joined), medians);
  expect_estimate(406, tables_of(40'000, 4, Files::side_by_side),
                  DescribeOptions{.by = "y", .statistics = {.median = true}});
}

TEST(MemoryEstimates, OfPredictionsAreWithinOneAndAHalfTimesTheUse) {
  const auto estimate = [](std::int64_t rows, int features, Files files, Schema schema) {
    const Tables tables = tables_of(rows, features, files);
    for (int j = 0; j < features; ++j) schema.features.push_back({fmt::format("x{}", j), {}});
    return prediction_memory(lay_out(tables.infos, tables.names, {}, {.key = tables.key}), schema);
  };
  expect_a_little_over(estimate(40'000, 19, Files::side_by_side, {}), 263);
  expect_a_little_over(estimate(40'000, 19, Files::stacked, {}), 278);
  expect_a_little_over(estimate(40'000, 19, Files::joined, {}), 288);
  expect_a_little_over(estimate(10'000, 2, Files::one, {.kind = ModelKind::mlp, .hidden = {256}}),
                       119);
}

}  // namespace
}  // namespace mpc::analytics
