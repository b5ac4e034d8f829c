#include "analytics/recipes/recipe.h"

#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

#include <cmath>
#include <map>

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

v1::Recipe message_of(const std::string& text) {
  v1::Recipe message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message));
  return message;
}

void expect_message(const Recipe& recipe, const std::string& text) {
  const std::string expected = message_of(text).DebugString();
  EXPECT_EQ(encode_recipe(recipe).DebugString(), expected);
  EXPECT_EQ(encode_recipe(decode_recipe(message_of(text))).DebugString(), expected);
}

TEST(RecipeMessages, HoldEveryOptionButWhatTheDaemonOrTheClientKeeps) {
  expect_message(every_option(),
                 R"(files: ["clinic:patients", "lab:tests"]
                    train { label: "größe" model: "mlp" holdout: 0.1 save: "risk" l2: 0
                            task: "classify" hidden: [8, 4] epochs: 3 batch_size: 5 rate: 1e-5 })");
  expect_message(TrainOptions{.by_position = true,
                              .label = "y",
                              .columns = {"a", "b"},
                              .categorical = {"a"},
                              .dictionaries = {{"b", {"x", ""}}},
                              .min_group = 0,
                              .reveal_model = true,
                              .solver = Solver::sgd},
                 R"(by_position: true
                    train { label: "y" model: "linear" columns: ["a", "b"] categorical: "a"
                            dictionaries { column: "b" categories: ["x", ""] }
                            min_group: 0 reveal_model: true solver: "sgd" })");
  expect_message(PredictOptions{.files = {"a:b"}, .model = "risk", .to = "lab", .output = "o.csv"},
                 R"(files: "a:b" predict { model: "risk" to: "lab" })");
  expect_message(DescribeOptions{.key = "id",
                                 .file_keys = {"id", "no"},
                                 .columns = {"a"},
                                 .by = "b",
                                 .statistics = {.max = true}},
                 R"(key: "id" file_keys: ["id", "no"]
                    describe { columns: "a" by: "b" stats: "max" min_group: 5 })");
}

TEST(RecipeMessages, ThatCannotBeRunAreRefusedByName) {
  for (const auto& [text, cause] : std::map<std::string, std::string>{
           {R"(files: "a:b")", "no known kind"},
           {R"(train { model: "forest" })", "forest"},
           {R"(train { model: "mlp" task: "sort" })", "classify or regress"},
           {R"(train { model: "linear" solver: "" })", "direct or sgd"},
           {R"(describe { stats: "mode" })", "mode"},
           {R"(train { model: "mlp" label: "\xff" })", "UTF-8"},
           {"predict { model: '" + std::string(2 << 20, 'x') + "' }", "1 MiB"}}) {
    const v1::Recipe message = message_of(text);
    EXPECT_THAT([&] { decode_recipe(message); }, ThrowsMessage<InputError>(HasSubstr(cause)));
  }
  const TrainOptions options{.files = {"a:b"}, .label = "y", .holdout = std::nan("")};
  EXPECT_THAT([&] { propose(decode_recipe(encode_recipe(options)), {{{"x", "y"}, 50}}, {}); },
              ThrowsMessage<InputError>(HasSubstr("`holdout`")));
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

}  // namespace
}  // namespace mpc::analytics
