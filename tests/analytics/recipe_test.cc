#include "analytics/recipes/recipe.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "tercet/error.h"

namespace mpc::analytics {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TrainOptions every_option() {
  return {.files = {"clinic:patients", "lab:tests"},
          .owners = {2, 0},
          .label = "größe",
          .model = ModelKind::mlp,
          .holdout = 0.1,
          .save = "risk",
          .parties = {"a", "b", "c"},
          .l2 = 0,
          .task = Objective::classify,
          .hidden = {8, 4},
          .epochs = 3,
          .batch_size = 5,
          .rate = 1e-5};
}

TEST(RecipeText, IsFixedAndLeavesOutWhatTheDaemonOrTheClientKeeps) {
  const std::string training =
      R"({"batch_size":5,"epochs":3,"files":["clinic:patients","lab:tests"],"hidden":[8,4],)"
      R"("holdout":0.1,"l2":0.0,"label":"gr\u00f6\u00dfe","model":"mlp","rate":1e-05,)"
      R"("recipe":"train","save":"risk","task":"classify","version":1})";
  EXPECT_EQ(encode_recipe(every_option()), training);
  EXPECT_EQ(encode_recipe(decode_recipe(training)), training);

  const std::string scoring =
      R"({"files":["a:b"],"model":"risk","recipe":"predict","to":"lab","version":1})";
  EXPECT_EQ(encode_recipe(
                PredictOptions{.files = {"a:b"}, .model = "risk", .to = "lab", .output = "o.csv"}),
            scoring);
  EXPECT_EQ(std::get<PredictOptions>(decode_recipe(scoring)).to, "lab");
}

TEST(RecipeText, HasFormatTwoJustWhereItPairsRowsInANewWay) {
  const std::string keyed =
      R"({"file_keys":["id","no"],"files":["a:b","c:d"],"key":"id","min_group":5,)"
      R"("recipe":"describe","version":2})";
  EXPECT_THAT(std::get<DescribeOptions>(decode_recipe(keyed)).file_keys, ElementsAre("id", "no"));
  const std::string fields = R"("files":["a:b"],"model":"m","recipe":"predict","version":)";
  EXPECT_TRUE(std::get<PredictOptions>(decode_recipe(R"({"by_position":true,)" + fields + "2}"))
                  .by_position);
  EXPECT_THROW(decode_recipe(R"({"by_position":true,)" + fields + "1}"), InputError);
  EXPECT_THROW(decode_recipe("{" + fields + "2}"), InputError);
}

TEST(RecipeText, AnyOtherTextIsRefused) {
  const auto with = [](const std::string& first) {
    return "{" + first + R"("files":[],"label":"y","model":"mlp","recipe":"train","version":1})";
  };
  EXPECT_EQ(std::get<TrainOptions>(decode_recipe(with(R"("epochs":2,)"))).epochs, 2);
  const std::string deep = std::string(200'000, '[') + std::string(200'000, ']');
  for (const std::string& text : std::vector<std::string>{
           "", "null", "[]", "{}", deep, with("") + " ", with(R"("a":1,)"),
           with(R"("a":)" + deep + ","), with(R"("epochs":)" + deep + ","),
           with(R"("epochs":2.5,)"), with(R"("epochs":1e300,)"), with(R"("epochs":"2",)"),
           with(R"("epochs":null,)"), with(R"("epochs":2,"epochs":2,)"),
           with(R"("epochs":18446744073709551615,)"), with(R"("owners":[1],)"),
           with(R"("task":"sort",)"), with(std::string(2 << 20, ' ')),
           R"({"files":[],"model":"m","recipe":"describe","version":1})"}) {
    EXPECT_THROW(decode_recipe(text), InputError) << text.substr(0, 80);
  }
  EXPECT_THAT([] { decode_recipe(R"({"version":3})"); },
              ThrowsMessage<InputError>(HasSubstr("format 3")));
}

TEST(RecipeText, WhatJsonCannotHoldIsRefusedByName) {
  EXPECT_THAT([] { encode_recipe(TrainOptions{.holdout = std::nan("")}); },
              ThrowsMessage<InputError>(HasSubstr("--holdout")));
  EXPECT_THAT([] { encode_recipe(TrainOptions{.label = "\xff"}); },
              ThrowsMessage<InputError>(HasSubstr("UTF-8")));
}

TEST(Proposals, NameEveryOptionAndEveryColumn) {
  const Proposal proposal = propose(every_option(), {{{"Größe", "a"}, 50}, {{"b"}, 50}}, {});
  EXPECT_EQ(proposal.action,
            "trains an mlp model of 'Größe' with --holdout 0.1 --l2 0 --task classify --hidden 8,4 "
            "--epochs 3 --batch-size 5 --rate 1e-05, and saves it as 'risk'");
  EXPECT_THAT(proposal.columns, ElementsAre(ElementsAre("Größe", "a"), ElementsAre("b")));
}

TEST(Proposals, RefuseDataPastTheLimits) {
  const TrainOptions options{.files = {"a:b"}, .label = "y"};
  EXPECT_THROW(propose(options, {{{"x", "y"}, 1'000'001}}, {}), LimitError);
}

// Daemons keep this format for ever.
TEST(Results, OfFormatOneAreRead) {
  const std::string common =
      R"("version":1,"rows":2,"cost":{"seconds":0.5,"bytes":9,"rounds":3},)"
      R"("learned":{"everyone":["e"],"parties":[[],["p"],[]],"caller":[]},)"
      R"("schema":{"kind":"logistic","parties":["a","b",""],"classes":[0,1],"hidden":[],)"
      R"("features":[{"name":"x","owners":[0]}],"label":{"name":"y","owners":[1]}}})";
  const std::string scores =
      R"({"recipe":"predict","parties":["a","b","c"],"recipient":1,"scores":[0.25,0.5],)" + common;
  EXPECT_THAT(std::get<PredictReport>(assemble({scores}, {})).predictions, ElementsAre(0.25, 0.5));

  const std::string fit = R"({"recipe":"train","held_out_rows":[2],"warnings":["w"],)"
                          R"("column_warnings":[["c"],[]],"loss_history":[0.7,0.4],)"
                          R"("training":{"loss":0.4,"accuracy":1.0},"held_out":{"loss":0.6},)" +
                          common;
  const auto report = std::get<TrainReport>(assemble({fit}, {}));
  EXPECT_EQ(report.training.accuracy, 1);
  EXPECT_THAT(report.warnings, ElementsAre("c", "w"));

  for (const std::vector<std::string>& party_results : std::vector<std::vector<std::string>>{
           {}, {""}, {"{"}, {R"({"version":2})"}, {fit, scores, ""}, {fit, fit, ""}}) {
    EXPECT_THROW(assemble(party_results, {}), InputError);
  }
}

}  // namespace
}  // namespace mpc::analytics
