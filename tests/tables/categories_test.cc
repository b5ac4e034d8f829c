#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <random>
#include <set>

#include "analytics/data_folder.h"
#include "analytics/disclosures.h"
#include "analytics/recipes/outcomes.h"
#include "analytics/train/training_data.h"
#include "support/errors.h"

// Which categories and classes `train` opens, and what comes before that.
namespace mpc::analytics {
namespace {

using mpc::testing::fails_with;
using ::testing::Contains;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using Texts = std::vector<std::string>;

class RareValues : public ::testing::Test {
 protected:
  TrainingData read(const Texts& contents, TrainOptions options) {
    options.files = folder_.write_all(contents);
    return read_training_data(disclosure_log_, options);
  }

  // A file with `count` lines of each text.
  static std::string lines(std::string header, const std::map<std::string, int>& counts) {
    for (const auto& [text, count] : counts) {
      for (int i = 0; i < count; ++i) header += '\n' + text;
    }
    return header + '\n';
  }

  DataFolder folder_;
  Session session_ = Session::simulate({.seed = 7});
  DisclosureLog disclosure_log_{session_};
};

TEST_F(RareValues, JustTheCategoriesOfFivePeopleWithUsableRowsAreOpened) {
  for (unsigned seed = 0; seed < 16; ++seed) {
    std::mt19937 random(seed);
    const bool keyed = seed % 4 > 0;
    const bool joined = seed % 4 > 1;
    const bool repeats = keyed && seed % 4 != 3;
    Texts files = joined ? Texts{"id,c,x\n", "id,y\n"} : Texts(2, "id,c,x,y\n");
    for (int id = 0; joined && id < 40; ++id)
      files[1] += id % 5 == 0 ? "" : fmt::format("{},1\n", id);

    std::map<std::string, std::set<unsigned>> people;
    for (unsigned row = 0; row < 36; ++row) {
      const unsigned id = repeats ? random() % 14 : row;
      const std::string text(1, "aaaaaabbbbccdde"[random() % 15]);
      const bool gap = seed >= 8 && random() % 6 == 0;
      files[joined ? 0 : row % 2] +=
          fmt::format("{},{},{}{}\n", id, text, gap ? "NA" : "1", joined ? "" : ",1");
      if (!gap && (!joined || id % 5 != 0)) people[text].insert(id);
    }
    Texts expected;
    std::set<unsigned> others;
    for (const auto& [text, ids] : people) {
      ids.size() >= 5 ? expected.push_back(text) : others.insert(ids.begin(), ids.end());
    }
    if (others.size() >= 5 || expected.empty()) expected.emplace_back();

    SCOPED_TRACE(fmt::format("seed {}:\n{}", seed, fmt::join(files, "\n")));
    const TrainOptions options{
        .key = keyed ? std::optional("id") : std::nullopt, .label = "y", .columns = {"c", "x"}};
    const Column column = read(files, options).schema.features.at(0);
    EXPECT_EQ(column.categories, expected);
    EXPECT_EQ(column.merged, !others.empty());
  }
}

TEST_F(RareValues, CountARowJustIfNoFileMissesAValueInIt) {
  const auto categories = [&](const Texts& files) {
    return read(files, {.label = "y"}).schema.features.at(0).categories;
  };
  const std::map<std::string, int> rows{
      {"a,none,1", 5}, {"b,none,1", 5}, {"c,none,1", 4}, {"c,none,?", 1}, {"c,NA,1", 1}};
  EXPECT_THAT(categories({lines("c,d,y", rows)}), ElementsAre("a", "b"));
  EXPECT_THAT(
      categories({lines("c", {{"a", 5}, {"b", 5}, {"c", 5}}), lines("y", {{"1", 14}, {"NA", 1}})}),
      ElementsAre("a", "b"));
}

// With one column of categories, least squares predicts the mean of each.
TEST_F(RareValues, ShareOneMeanWhichIsTheBaselinesIfTheyAreTooFewTogether) {
  const auto means = [&](const std::map<std::string, int>& counts) {
    const std::string model = folder_.path("model");
    const TrainReport report =
        train(session_,
              {.files = folder_.write_all({lines("c,y", counts)}), .label = "y", .save = model});
    EXPECT_THAT(report.warnings, Contains(HasSubstr("too few people")));
    return predict(session_, {.files = folder_.write_all({"c\na\nb\nrare\nnew\n"}), .model = model})
        .predictions;
  };
  EXPECT_THAT(means({{"a,1", 5}, {"b,2", 5}, {"rare,10", 3}, {"rarer,20", 2}}),
              ::testing::Pointwise(DoubleNear(1e-4), {1, 2, 14, 14}));
  EXPECT_THAT(means({{"a,1", 5}, {"b,2", 5}, {"rare,13", 1}}),
              ::testing::Pointwise(DoubleNear(1e-4), {3, 2, 3, 3}));
}

TEST_F(RareValues, OfALabelAreOneClassUnlessItHoldsZeroAndOne) {
  const auto classes = [&](const std::map<std::string, int>& counts) {
    return read({lines("x,y", counts)}, {.label = "y", .model = ModelKind::mlp}).classes.value();
  };
  EXPECT_THAT(classes({{"1,0", 9}, {"2,1", 1}}).values, ElementsAre(0, 1));
  EXPECT_THAT(classes({{"1,-1", 5}, {"2,0", 5}}).values, ElementsAre(-1, 0));
  const Classes merged = classes({{"1,-7", 1}, {"2,0", 5}, {"3,9", 2}});
  EXPECT_THAT(merged.values, ElementsAre(0, other_class));
  EXPECT_THAT(session_.run(Program("targets").reveal("t", class_targets(merged))).at("t").values(),
              ElementsAre(1, 0, 0, 0, 0, 0, 1, 1));
  for (const auto& [one, other] : {std::pair{"1,4", "2,5"}, {"1,no", "2,yes"}}) {
    EXPECT_THAT(([&, rows = std::map<std::string, int>{{one, 4}, {other, 4}}] { classes(rows); }),
                fails_with<InputError>("too few people"));
  }
}

TEST_F(RareValues, OfALogisticLabelAreRefusedUnnamedSinceTheyWouldTurnTheSigns) {
  for (const auto& [rare, common] : {std::pair{"1,-7777", "2,1"}, {"1,absent", "2,present"}}) {
    const Texts files{lines("x,y", {{rare, 2}, {common, 9}})};
    EXPECT_THAT(
        [&] { read(files, {.label = "y", .model = ModelKind::logistic}); },
        ::testing::AllOf(fails_with<InputError>("0 and 1"), Not(fails_with<InputError>("7777")),
                         Not(fails_with<InputError>("absent"))));
  }
}

TEST_F(RareValues, AFloorThatFailsComesBeforeAnyCountOrCategory) {
  EXPECT_THROW(read({lines("id,c", {{"1,a", 9}, {"2,b", 9}}), "id,y\n1,0\n2,1\n3,1\n"},
                    {.key = "id", .label = "y", .model = ModelKind::logistic, .least_rows = 3}),
               PolicyError);
  EXPECT_THAT(disclosure_log_.disclosures().everyone,
              ::testing::AllOf(Contains(floor_output), Not(Contains(HasSubstr("how many"))),
                               Not(Contains(HasSubstr("categories"))),
                               Not(Contains(HasSubstr("classes")))));
}

TEST_F(RareValues, AFloorCountsPeopleOnEachSideOfAHoldout) {
  const auto passes = [&](int people, int copies, double holdout) {
    std::string text = "id,x,y\n";
    for (int i = 0; i < people + copies; ++i) text += fmt::format("{},{},1\n", i % people, i);
    try {
      read({text}, {.key = "id", .label = "y", .holdout = holdout, .least_rows = 5});
    } catch (const PolicyError&) {
      return false;
    }
    return true;
  };
  EXPECT_TRUE(passes(5, 3, 0));
  EXPECT_FALSE(passes(4, 30, 0));
  EXPECT_TRUE(passes(10, 0, 0.5));
  EXPECT_FALSE(passes(9, 0, 0.5));
  EXPECT_FALSE(passes(10, 1, 0.5));
  EXPECT_TRUE(passes(100, 200, 0.2));
  EXPECT_FALSE(passes(4, 296, 0.2));
  EXPECT_TRUE(passes(25, 0, 0.2));
  EXPECT_FALSE(passes(22, 0, 0.2));
  EXPECT_FALSE(passes(22, 0, 0.8));
}

}  // namespace
}  // namespace mpc::analytics
