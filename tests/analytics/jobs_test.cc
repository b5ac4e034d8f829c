#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <filesystem>
#include <tuple>

#include "analytics/tables.h"
#include "analytics/three_daemons.h"
#include "tercet/error.h"

namespace mpc::analytics {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ContainsRegex;
using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSubsetOf;
using testing::Not;
using testing::Pointwise;
using testing::ThrowsMessage;

std::vector<std::string> requests(const Side& side) {
  std::vector<std::string> all;
  all.reserve(side.calls.size());
  for (const Call& call : side.calls) all.push_back(call.request);
  return all;
}

class Jobs : public testing::Test {
 protected:
  std::vector<std::string> add(const std::vector<std::string>& contents) {
    std::vector<std::string> names;
    names.reserve(contents.size());
    for (const std::string& text : contents) names.push_back(daemons_.add(text));
    return names;
  }

  TrainReport alone(TrainOptions options) const {
    for (std::string& file : options.files) file = daemons_.path_of(file);
    if (options.save) options.save = daemons_.path_of("alone");
    Session session = Session::simulate({.seed = ThreeDaemons::seed});
    return train(session, options);
  }

  PredictReport alone(PredictOptions options) const {
    for (std::string& file : options.files) file = daemons_.path_of(file);
    options.model = daemons_.path_of("alone");
    Session session = Session::simulate({.seed = ThreeDaemons::seed});
    return predict(session, options);
  }

  // Runs a job, and checks what must hold of every one. The account is held against what really
  // reached each party.
  Job run(const Recipe& recipe) const {
    Job job = daemons_.run(recipe);
    const Proposal proposal = daemons_.proposal(recipe);
    const Disclosures learned =
        std::visit([](const auto& report) { return report.learned; }, job.client_report());
    EXPECT_THAT(learned.everyone, IsSubsetOf(proposal.learns.everyone));
    EXPECT_THAT(learned.caller, IsSubsetOf(proposal.learns.caller));
    for (const auto& [name, values] : job.outputs()) EXPECT_THAT(learned.caller, Contains(name));
    for (const Party party : all_parties) {
      const Side& side = job.sides.at(party.number());
      std::vector<std::string> listed = learned.parties.at(party.number());
      EXPECT_THAT(listed, IsSubsetOf(proposal.learns.parties.at(party.number())));
      std::ranges::copy(learned.everyone, std::back_inserter(listed));
      if (std::ranges::count(listed, network_) > 0) listed.emplace_back("keys");
      EXPECT_THAT(side.opened, Each(testing::AnyOfArray(listed)));
      EXPECT_EQ(requests(side), requests(job.sides[0]));
      EXPECT_LT(side.memory, proposal.memory);
    }
    return job;
  }

  void expect_replays(const Recipe& recipe, const Job& job, Party party) const {
    const Side& side = job.sides.at(party.number());
    const auto timeless = [](std::optional<v1::RecipeResult> result) {
      if (result) result->clear_cost();
      return result.value_or(v1::RecipeResult()).DebugString();
    };
    const PartyResult again = daemons_.replay(recipe, party, side.calls);
    EXPECT_EQ(timeless(again.for_caller), timeless(side.party_result.for_caller));
    EXPECT_EQ(timeless(again.for_party), timeless(side.party_result.for_party));
  }

  // The text that all three throw, at the same call.
  template <class Expected>
  static std::string refusal(const Job& job) {
    std::vector<std::string> messages;
    for (const Side& side : job.sides) {
      EXPECT_EQ(requests(side), requests(job.sides[0]));
      try {
        if (side.error) std::rethrow_exception(side.error);
        messages.emplace_back("no error");
      } catch (const Expected& error) {
        messages.emplace_back(error.what());
      }
    }
    EXPECT_THAT(messages, Each(messages[0]));
    return messages[0];
  }

  // It covers the `keys` by which batches are shuffled.
  const std::string network_ =
      "the network's starting weights, and the order of the rows in each epoch";
  ThreeDaemons daemons_;
};

struct Task {
  const char* name;
  ModelKind model;
  int classes;
  double tolerance;
};

class EachModel : public Jobs, public testing::WithParamInterface<std::tuple<Task, Split>> {};
INSTANTIATE_TEST_SUITE_P(
    , EachModel,
    testing::Combine(testing::Values(Task{"Linear", ModelKind::linear, 0, 1e-5},
                                     Task{"Logistic", ModelKind::logistic, 2, 1e-3},
                                     Task{"NetworkOfClasses", ModelKind::mlp, 3, 1e-2},
                                     Task{"NetworkOfAQuantity", ModelKind::mlp, 0, 1e-2}),
                     testing::Values(Split::side_by_side, Split::stacked)),
    [](const auto& test) {
      return std::string(std::get<0>(test.param).name) +
             (std::get<1>(test.param) == Split::stacked ? "Stacked" : "SideBySide");
    });

MatrixXd table_for(int classes, Index rows = 40) {
  MatrixXd table = noise(rows, 4);
  for (auto row : table.rowwise()) {
    const double score = row.sum();
    row(3) = classes == 0 ? score + 20 : std::clamp<double>(std::ceil(score), 0, classes - 1);
  }
  return table;
}

void expect_alike(const TrainReport& got, const TrainReport& expected, double tolerance) {
  EXPECT_EQ(got.rows, expected.rows);
  EXPECT_EQ(got.held_out_rows, expected.held_out_rows);
  EXPECT_EQ(got.schema.classes, expected.schema.classes);
  EXPECT_EQ(feature_names(got.schema), feature_names(expected.schema));
  EXPECT_EQ(got.schema.label.owners, expected.schema.label.owners);
  EXPECT_THAT(got.loss_history, Pointwise(DoubleNear(tolerance), expected.loss_history));
  EXPECT_NEAR(got.training.loss, expected.training.loss, tolerance);
  EXPECT_EQ(got.training.accuracy, expected.training.accuracy);
  EXPECT_NEAR(got.held_out.value_or(Score{}).loss, expected.held_out.value_or(Score{}).loss,
              tolerance);
  EXPECT_EQ(got.held_out.value_or(Score{}).accuracy, expected.held_out.value_or(Score{}).accuracy);
  EXPECT_EQ(got.warnings, expected.warnings);
  EXPECT_EQ(got.learned.everyone, expected.learned.everyone);
  EXPECT_EQ(got.learned.parties, expected.learned.parties);
  EXPECT_GT(got.cost.bytes, 0);
}

void expect_alike(const PredictReport& got, const PredictReport& expected, double tolerance) {
  EXPECT_EQ(got.rows, std::ssize(expected.predictions));
  EXPECT_THAT(got.predictions, Pointwise(DoubleNear(tolerance), expected.predictions));
  ASSERT_EQ(got.probabilities.size(), expected.probabilities.size());
  for (std::size_t row = 0; row < got.probabilities.size(); ++row) {
    EXPECT_THAT(got.probabilities[row],
                Pointwise(DoubleNear(tolerance), expected.probabilities[row]));
  }
  EXPECT_EQ(got.learned, expected.learned);
}

TEST_P(EachModel, GivesWhatOneCallerGetsAndEachReaderOnlyItsOwn) {
  const auto& [task, split] = GetParam();
  const bool stacked = split == Split::stacked;
  // Party 0 holds none of the label, and party 1 is its first owner.
  TrainOptions options{
      .files = add(cut_up(table_for(task.classes), split)),
      .owners = stacked ? std::vector<Party>{2, 1, 2} : std::vector<Party>{2, 0, 1},
      .label = "c3",
      .model = task.model,
      .holdout = 0.25,
      .save = "model",
      .parties = {"clinic", "lab", "bank"}};
  if (task.model == ModelKind::mlp) {
    options.hidden = {4};
    options.epochs = 2;
    options.batch_size = 16;
  }
  const TrainReport expected = alone(options);
  const Job training = run(options);
  const auto report = std::get<TrainReport>(training.client_report());
  expect_alike(report, expected, task.tolerance);
  EXPECT_THAT(report.learned.caller, Contains(ContainsRegex("losses.*passed on by party 1")));
  expect_alike(std::get<TrainReport>(training.operator_report(1)), expected, task.tolerance);
  EXPECT_FALSE(training.sides[0].party_result.for_caller);
  EXPECT_FALSE(training.sides[0].party_result.for_party);
  EXPECT_FALSE(training.sides[2].party_result.for_caller);
  EXPECT_EQ(training.sides[2].party_result.for_party.has_value(), stacked);
  EXPECT_FALSE(std::filesystem::exists("model"));
  for (const Party party : {0, 1}) expect_replays(options, training, party);

  PredictOptions scoring{.files = add(cut_up(noise(9, 3, 2), split)), .model = "model"};
  const Job for_client = run(scoring);
  expect_alike(std::get<PredictReport>(for_client.client_report()), alone(scoring), task.tolerance);
  for (const Side& side : for_client.sides) {
    EXPECT_THAT(side.opened, Each("whether the files all have empty rows, in different places"));
    EXPECT_EQ(side.party_result.for_caller.value_or(v1::RecipeResult()).predict().scores_size(), 0);
    EXPECT_FALSE(side.party_result.for_party);
  }

  scoring.to = "clinic";
  const Job for_party = run(scoring);
  expect_alike(std::get<PredictReport>(for_party.operator_report(0)), alone(scoring),
               task.tolerance);
  const auto receipt = std::get<PredictReport>(for_party.client_report());
  EXPECT_EQ(receipt.recipient, Party(0));
  EXPECT_EQ(receipt.rows, stacked ? 3 : 9);
  EXPECT_THAT(receipt.predictions, IsEmpty());
  EXPECT_THAT(for_party.outputs(), IsEmpty());
  EXPECT_FALSE(for_party.sides[1].party_result.for_party);
  EXPECT_FALSE(for_party.sides[2].party_result.for_party);
  expect_replays(scoring, for_party, 0);
}

TEST_F(Jobs, AJoinOpensOnlyWhatIsListedAndCanBeReplayed) {
  const std::vector<std::string> files = add(
      {"id,x,kind\n1,1,a\n2,2,b\n3,4,a\n4,NA,b\n5,3,b\n", "y,id\n9,3\n3,1\n6,2\n8,5\n1,4\n0,6\n"});
  const TrainOptions training{.files = files,
                              .key = "id",
                              .label = "y",
                              .dictionaries = {{"kind", {"a", "b"}}},
                              .min_group = 4,
                              .save = "model",
                              .reveal_model = true};
  const PredictOptions scoring{.files = files, .key = "id", .model = "model", .to = "1"};
  const DescribeOptions describing{.files = files,
                                   .key = "id",
                                   .by = "kind",
                                   .statistics = {.max = true, .median = true},
                                   .min_group = 2};
  std::vector<Job> jobs;
  for (const Recipe& recipe : std::vector<Recipe>{training, scoring, describing}) {
    jobs.push_back(run(decode_recipe(encode_recipe(recipe))));
    expect_replays(recipe, jobs.back(), 1);
  }
  EXPECT_THAT(std::get<TrainReport>(jobs[0].client_report()).model.value().layers[0].weights[0],
              Pointwise(DoubleNear(1e-5), {2, 1}));
  EXPECT_FALSE(std::get<TrainReport>(jobs[0].operator_report(1)).model);
  EXPECT_THAT(std::get<PredictReport>(jobs[1].operator_report(1)).predictions,
              ElementsAre(DoubleNear(9, 1e-4), DoubleNear(3, 1e-4), DoubleNear(6, 1e-4),
                          DoubleNear(8, 1e-4), testing::IsNan(), testing::IsNan()));
  const Figures pay =
      std::get<DescribeReport>(jobs[2].client_report()).groups.at(1).figures.at(1).value();
  EXPECT_EQ(std::tuple(pay.count, pay.mean, pay.max, pay.median), std::tuple(3, 5, 8, 6));
  for (const Side& side : jobs[2].sides) EXPECT_FALSE(side.party_result.for_party);
}

TEST_F(Jobs, MergingRareValuesUnderAFloorOpensOnlyWhatIsListedAndCanBeReplayed) {
  std::vector<std::string> files{"id,kind\n", "id,y\n"};
  for (int i = 0; i < 12; ++i) {
    files[0] += std::to_string(i) + (i == 0 ? ",rare\n" : (i < 6 ? ",a\n" : ",b\n"));
    files[1] += std::to_string(i) + (i == 0 ? ",9\n" : (i % 2 == 0 ? ",2\n" : ",3\n"));
  }
  const TrainOptions options{.files = add(files),
                             .key = "id",
                             .label = "y",
                             .model = ModelKind::mlp,
                             .least_rows = 2,
                             .hidden = {1},
                             .epochs = 1};
  const Job job = run(options);
  expect_replays(options, job, 2);
  const Schema schema = std::get<TrainReport>(job.client_report()).schema;
  EXPECT_THAT(schema.features.at(0).categories, ElementsAre("a", "b"));
  EXPECT_THAT(schema.classes, ElementsAre(2, 3, other_class));
}

TEST_F(Jobs, AllThreeTakeBackAStepThatWentTooFar) {
  const MatrixXd table{{1, -6, 0}, {0, 1, 0}, {54, 2, 0}, {-4, 2, 1}, {3, -1, 0}, {-2, 2, 0}};
  const TrainOptions options{.files = add(cut_up(table, Split::side_by_side)),
                             .label = "c2",
                             .model = ModelKind::logistic,
                             .l2 = 1e-4};
  const Job job = run(options);
  const auto report = std::get<TrainReport>(job.client_report());
  EXPECT_FALSE(std::ranges::is_sorted(report.loss_history, std::greater{}));
  EXPECT_NEAR(report.training.loss, alone(options).training.loss, 2e-4);
  EXPECT_THAT(job.outputs(), ElementsAre(testing::Key(HasSubstr("constant or collinear"))));
}

TEST_F(Jobs, PredictionsOfSeveralBlocksReachTheClientInOrder) {
  run(TrainOptions{
      .files = add({"c0,y\n0,1\n1,3\n2,5\n"}), .label = "y", .min_group = 3, .save = "model"});
  const MatrixXd fresh = noise(block_rows + 5, 1);
  const Job job = run(PredictOptions{.files = add({csv(fresh, 0)}), .model = "model"});
  const auto report = std::get<PredictReport>(job.client_report());
  const Eigen::ArrayXd line = 2 * fresh.col(0).array() + 1;
  EXPECT_THAT(report.predictions,
              Pointwise(DoubleNear(1e-4), std::vector<double>(line.begin(), line.end())));

  const std::vector party_results{job.sides[0].party_result.for_caller.value()};
  std::map<std::string, Array> outputs = job.outputs();
  outputs.at("the predictions") = std::vector<double>{1, 2};
  EXPECT_THAT([&] { assemble(party_results, outputs); },
              ThrowsMessage<InputError>(HasSubstr("2 scores for 8197 rows")));
  EXPECT_THAT([&] { assemble(party_results, {}); },
              ThrowsMessage<InputError>(HasSubstr("lacks the predictions")));
}

TEST_F(Jobs, TheMemoryEstimateGrowsWithTheSharesThatAPartyHolds) {
  const auto estimate_and_use = [&](Index rows) {
    const TrainOptions options{.files = add(cut_up(noise(rows, 8), Split::stacked)), .label = "c7"};
    return std::pair{daemons_.proposal(options).memory, run(options).sides[0].memory};
  };
  const auto [small_estimate, small_use] = estimate_and_use(300);
  const auto [large_estimate, large_use] = estimate_and_use(6000);
  EXPECT_GT(large_estimate - small_estimate, large_use - small_use);
  EXPECT_LT(large_estimate - small_estimate, 3 * (large_use - small_use) / 2);
}

TEST_F(Jobs, OnlyTheClientLearnsWhichColumnsAreConstantOrCollinear) {
  MatrixXd table = table_for(0);
  table.col(2) = 1 - table.col(0).array();
  const Job job =
      run(TrainOptions{.files = add(cut_up(table, Split::side_by_side)), .label = "c3"});
  EXPECT_THAT(std::get<TrainReport>(job.client_report()).warnings,
              ElementsAre(HasSubstr("'c0'"), HasSubstr("'c2'")));
  EXPECT_THAT(std::get<TrainReport>(job.operator_report(2)).warnings, IsEmpty());
}

TEST_F(Jobs, AllThreeRefuseSeparatedClassesAlikeAndSaveNothing) {
  const Job job = daemons_.run(TrainOptions{.files = add({"x\n1\n2\n3\n5\n", "y\n0\n0\n1\n1\n"}),
                                            .label = "y",
                                            .model = ModelKind::logistic,
                                            .min_group = 4,
                                            .save = "model"});
  EXPECT_THAT(refusal<InputError>(job), HasSubstr("separated by 'x'"));
  EXPECT_FALSE(std::filesystem::exists(daemons_.path_of("model")));
}

TEST_F(Jobs, WhenAllThreeHoldTheLabelOneStillPassesTheReportOn) {
  const Job job =
      run(TrainOptions{.files = add(cut_up(table_for(0), Split::stacked)), .label = "c3"});
  const auto report = std::get<TrainReport>(job.client_report());
  EXPECT_THAT(report.learned.everyone, Contains("the loss at each step"));
  EXPECT_THAT(report.learned.caller, Contains(ContainsRegex("losses.*passed on by party 0")));
  EXPECT_EQ(std::get<TrainReport>(job.operator_report(2)).loss_history, report.loss_history);
}

TEST_F(Jobs, AllThreeRefuseALabelAlikeAndNameNoRow) {
  const auto refused = [&](const std::string& cells, ModelKind model) {
    return refusal<InputError>(
        daemons_.run(TrainOptions{.files = add({"x\n1\n2\n3\n", "y\n" + cells}),
                                  .label = "y",
                                  .model = model,
                                  .min_group = 3}));
  };
  EXPECT_THAT(refused("0\n1\n0.5\n", ModelKind::logistic),
              AllOf(HasSubstr("two whole numbers"), Not(HasSubstr("row 3"))));
  EXPECT_THAT(refused("0\n1\n2\n", ModelKind::logistic), HasSubstr("more than 2 different"));
  EXPECT_THAT(refused("1\n1\n1\n", ModelKind::logistic), HasSubstr("same in every row"));
  EXPECT_THAT(refused("0.5\n0.5\n0.5\n", ModelKind::mlp), HasSubstr("same in every training row"));
}

TEST_F(Jobs, AllThreeStopWhenTrainingBlowsUpAndNameNoLoss) {
  const Job job = daemons_.run(TrainOptions{.files = add(cut_up(table_for(0), Split::side_by_side)),
                                            .label = "c3",
                                            .model = ModelKind::mlp,
                                            .save = "model",
                                            .hidden = {4},
                                            .rate = 30});
  EXPECT_THAT(refusal<RangeError>(job),
              testing::EndsWith("(the loss grew to over 10 times its start by epoch 1)"));
  EXPECT_FALSE(std::filesystem::exists(daemons_.path_of("model")));
}

TEST_F(Jobs, NothingIsOpenedThatTheApprovalLacks) {
  const TrainOptions options{.files = add({"x\n1\n2\n3\n4\nNA\n", "y\n0.5\n1\n0\n2\n3\n"}),
                             .label = "y",
                             .model = ModelKind::mlp,
                             .holdout = 0.25,
                             .min_group = 1,
                             .save = "model",
                             .least_rows = 1,
                             .task = Objective::regress,
                             .hidden = {1},
                             .epochs = 1};
  const Disclosures whole = daemons_.proposal(options).learns;
  const auto expect_refusal = [&](const Disclosures& approved, const std::string& missing) {
    const Job job = daemons_.run(options, approved);
    EXPECT_THAT(refusal<PolicyError>(job), HasSubstr(missing));
    for (const Side& side : job.sides) EXPECT_THAT(side.opened, Not(Contains(missing)));
  };
  for (const std::string& fact : whole.everyone) {
    Disclosures approved = whole;
    std::erase(approved.everyone, fact);
    expect_refusal(approved, fact);
  }
  Disclosures other_party = whole;
  std::erase(other_party.parties[1], "the loss after each epoch");
  other_party.parties[0].emplace_back("the loss after each epoch");
  expect_refusal(other_party, "the loss after each epoch");
  Disclosures no_report = whole;
  no_report.caller.clear();
  expect_refusal(no_report, "passed on by party 1");
  EXPECT_FALSE(std::filesystem::exists(daemons_.path_of("model")));
}

TEST_F(Jobs, AProposalIsRefusedAsItsRecipeWouldBe) {
  const std::vector<std::string> files = add({"a\n0\n1\n0\n", "b,y\n0,1\n0,3\n1,11\n"});
  run(TrainOptions{.files = files, .label = "y", .min_group = 1, .save = "model"});
  const std::vector<std::string> stacked = add({"a,b\n1,2\n", "b,a\n1,2\n"});
  const std::vector<std::pair<Recipe, std::string>> cases{
      {TrainOptions{.files = files, .label = "y", .epochs = 3}, "`epochs` is for"},
      {TrainOptions{.files = files, .label = "z"}, "no file has a column 'z'"},
      {TrainOptions{.files = {files[0]}, .label = "a"}, "only column"},
      {TrainOptions{.files = files, .label = "y", .holdout = 0.1}, "leaves none"},
      {TrainOptions{.files = files, .owners = {1}, .label = "y"}, "2 files but 1 owners"},
      {TrainOptions{.files = {files[0], stacked[0]}, .label = "a"}, "cannot be stacked"},
      {PredictOptions{.files = files, .model = "other"}, "no model in other"},
      {PredictOptions{.files = {files[0]}, .model = "model"}, "'b' of party 1"},
      {PredictOptions{.files = files, .model = "model", .to = "nobody"}, "names no party"},
      {PredictOptions{.files = stacked, .model = "model", .to = "2"}, "has none"}};
  for (const auto& refused : cases) {
    const std::string message = refusal<InputError>(daemons_.run(refused.first, Disclosures{}));
    EXPECT_THAT(message, HasSubstr(refused.second));
    EXPECT_THAT([&] { daemons_.proposal(refused.first); }, ThrowsMessage<InputError>(message));
  }
}

TEST_F(Jobs, APredictionProposesToReadOnlyTheModelsColumns) {
  run(TrainOptions{.files = add({"a,b,y\n0,0,1\n1,0,3\n0,1,11\n"}),
                   .label = "y",
                   .min_group = 3,
                   .save = "model"});
  const Proposal proposal =
      daemons_.proposal(PredictOptions{.files = add({"note\nx\n", "id,B\n7,1\n", "a,y\n1,2\n"}),
                                       .model = "model",
                                       .parties = {"", "lab", ""},
                                       .to = "lab"});
  EXPECT_EQ(proposal.action, "predicts 'y' with the linear model 'model', for party 1 (lab)");
  EXPECT_THAT(proposal.columns, ElementsAre(IsEmpty(), ElementsAre("B"), ElementsAre("a")));
  EXPECT_THAT(proposal.learns.parties,
              ElementsAre(IsEmpty(), Contains("the predictions"), IsEmpty()));
  EXPECT_THAT(proposal.learns.caller, IsEmpty());
}

}  // namespace
}  // namespace mpc::analytics
