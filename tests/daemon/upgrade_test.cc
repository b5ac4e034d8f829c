// Recipes and results of a store of the first format, which were JSON.
#include <gmock/gmock.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "analytics/recipes/recipe.h"
#include "daemon/consent/consent.h"
#include "daemon/daemons.h"
#include "daemon/store/json_recipes.h"

namespace mpc::analytics {
namespace {

using daemon::parsed;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

v1::Result result_with(const std::string& json) {
  v1::Result result;
  result.set_json_report(json);
  return result;
}

v1::RecipeResult converted(const std::string& json) {
  v1::Result result = result_with(json);
  EXPECT_TRUE(daemon::convert_report(result));
  return result.report();
}

Report assembled(const std::vector<std::string>& texts,
                 const std::map<std::string, Array>& outputs) {
  std::vector<v1::RecipeResult> results;
  std::ranges::transform(texts, std::back_inserter(results), converted);
  return assemble(results, outputs);
}

// An approval carries over only if the two are the same message.
TEST(JsonRecipes, BecomeTheMessagesThatAClientSendsForTheSameOptions) {
  const auto expect_same = [](const Recipe& recipe, const std::string& json) {
    EXPECT_EQ(daemon::recipe_from_json(json).DebugString(), encode_recipe(recipe).DebugString());
  };
  expect_same(
      TrainOptions{.files = {"clinic:patients", "lab:tests"},
                   .label = "größe",
                   .model = ModelKind::mlp,
                   .holdout = 0.1,
                   .save = "risk",
                   .l2 = 0,
                   .task = Objective::classify,
                   .hidden = {8, 4},
                   .epochs = 3,
                   .batch_size = 5,
                   .rate = 1e-5},
      R"({"batch_size":5,"epochs":3,"files":["clinic:patients","lab:tests"],"hidden":[8,4],)"
      R"("holdout":0.1,"l2":0.0,"label":"gr\u00f6\u00dfe","model":"mlp","rate":1e-05,)"
      R"("recipe":"train","save":"risk","task":"classify","version":1})");
  expect_same(TrainOptions{.key = "id",
                           .label = "y",
                           .columns = {"b", "a"},
                           .categorical = {"a"},
                           .dictionaries = {{"b", {"z", ""}}, {"c", {"x"}}},
                           .reveal_model = true,
                           .solver = Solver::sgd},
              R"({"categorical":["a"],"columns":["b","a"],"dictionaries":{"b":["z",""],"c":["x"]},)"
              R"("files":[],"key":"id","label":"y","model":"linear","recipe":"train",)"
              R"("reveal_model":true,"solver":"sgd","version":1})");
  expect_same(PredictOptions{.files = {"a:b"}, .model = "risk", .to = "lab"},
              R"({"files":["a:b"],"model":"risk","recipe":"predict","to":"lab","version":1})");
  expect_same(DescribeOptions{.columns = {"a"}, .by = "b", .statistics = {true, true, true}},
              R"({"by":"b","columns":["a"],"files":[],"min_group":5,"recipe":"describe",)"
              R"("stats":["min","max","median"],"version":1})");
}

TEST(JsonResults, AreRead) {
  const std::string common =
      R"("version":1,"rows":2,"cost":{"seconds":0.5,"bytes":9,"rounds":3},)"
      R"("learned":{"everyone":["e"],"parties":[[],["p"],[]],"caller":[]},)"
      R"("schema":{"kind":"logistic","parties":["a","b",""],"classes":[0,1],"hidden":[],)"
      R"("features":[{"name":"x","owners":[0]}],"label":{"name":"y","owners":[1]}}})";
  const std::string scores =
      R"({"recipe":"predict","parties":["a","b","c"],"recipient":1,"scores":[0.25,0.5],)" + common;
  EXPECT_THAT(std::get<PredictReport>(assembled({scores}, {})).predictions, ElementsAre(0.25, 0.5));

  const std::string fit = R"({"recipe":"train","held_out_rows":[2],"warnings":["w"],)"
                          R"("column_warnings":[["c"],[]],"loss_history":[0.7,0.4],)"
                          R"("training":{"loss":0.4,"accuracy":1.0},"held_out":{"loss":0.6},)" +
                          common;
  const auto report = std::get<TrainReport>(assembled({fit}, {}));
  EXPECT_EQ(report.training.accuracy, 1);
  EXPECT_THAT(report.warnings, ElementsAre("c", "w"));

  for (const std::vector<std::string>& party_results : std::vector<std::vector<std::string>>{
           {}, {fit, scores}, {fit, fit}, {R"({"recipe":"train"})"}}) {
    EXPECT_THROW(assembled(party_results, {}), InputError);
  }
  for (const char* damaged : {"{", "[]", R"({"version":1})"})
    EXPECT_THROW(converted(damaged), Error) << damaged;
}

// The values are those of a line through (0, 1), (2, 5) and (4, 9), with figures for its warnings.
TEST(JsonResults, KeepTheirModelAndTheirWarnings) {
  const std::string common =
      R"({"version":1,"recipe":"train","rows":3,"cost":{"seconds":0.5,"bytes":9,"rounds":3},)"
      R"("learned":{"everyone":[],"parties":[[],[],[]],"caller":[]},"held_out_rows":[],)"
      R"("schema":{"kind":"linear","parties":["a","b",""],"classes":[],"hidden":[],)"
      R"("features":[{"name":"x","owners":[0]}],"label":{"name":"y","owners":[1]}},"warnings":[],)";
  const std::string of_owner = common + R"("column_warnings":[["faint"],[]]})";
  const std::string of_label =
      common + R"("column_warnings":[[],[]],"loss_history":[10.7,1e-20],"training":{"loss":1e-20},)"
               R"("rounding":{"rows":3,"columns":2,"loss":1e-21,"label_gain":2,"label_unit":8}})";
  using Values = std::vector<double>;
  const auto report = std::get<TrainReport>(assembled(
      {of_owner, of_label},
      {{"the overall size of the scaled coefficients", Values{0}},
       {"which columns hardly vary, and which categories do not occur, in the rows that are used",
        Values{1, 0}},
       {"the model: its weights, and the mean and scale of each column",
        Values{3, 0.25, 1, 2, 4, 0.3125, 0.5}},
       {"the coefficients' standard errors, and which columns are collinear", Values{8, 0, 1}}}));
  EXPECT_THAT(report.warnings, ElementsAre("faint", HasSubstr("rounding"), HasSubstr("'x'")));
  const OpenModel& model = report.model.value();
  EXPECT_EQ(coefficient_of(model, 0), 2);
  EXPECT_EQ(coefficient_of(model, 1), 1);
  EXPECT_DOUBLE_EQ(model.standard_errors.at(0).value(), std::sqrt(3e-20));
}

// In the sample, alice has a rule for this prediction.
class RecipeUpgrades : public ::testing::Test {
 public:
  RecipeUpgrades() { daemons.take_stores("store_v1"); }

  void change(const char* statement) const {
    daemon::Database(lab.store / "tercet.db", "lab").run(statement, {prediction});
  }

  static v1::Grant rule_in(daemon::Store& store) {
    const std::vector<v1::Grant> grants = daemon::Consent(store).list();
    return *std::ranges::find_if(grants, &v1::Grant::standing);
  }

  std::string prediction = "4ba1162bdba66d0c";
  testing::Daemons daemons{{.start = false}};
  PartyConfig lab = load_party_config(daemons.config("lab"));
};

TEST_F(RecipeUpgrades, LeaveNoJsonAndKeepEachApprovalWithItsJob) {
  daemon::Store store(lab);
  for (const v1::Job& job : store.jobs.recent({})) {
    EXPECT_EQ(store.jobs.work_of(job.id()).has_recipe(), !job.rule().empty());
    for (const std::string& item : store.vault.items(job.id(), daemon::result_items))
      EXPECT_EQ(parsed<v1::Result>(store.vault.get(job.id(), item).value()).json_report(), "");
  }
  for (const v1::Grant& grant : daemon::Consent(store).list()) {
    const v1::Job job = store.jobs.find(grant.job()).value();
    EXPECT_FALSE(grant.revoked());
    EXPECT_EQ(grant.id(), grant.standing() ? job.rule() : job.digest());
    EXPECT_EQ(grant.id(), job.grant());
    EXPECT_EQ(store.marks.value(store.marks.own(v1::Mark::RUNS_SPENT, grant.id())), 1);
  }
}

TEST_F(RecipeUpgrades, EndARuleWhoseWorkIsForgottenAndSayWhatToDo) {
  change("DELETE FROM works WHERE job = ?");
  daemon::Store store(lab);
  EXPECT_TRUE(rule_in(store).revoked());
  EXPECT_THAT(rule_in(store).note(), HasSubstr("approve it again"));
}

// The store that was in use could not rename the rule, and its backup can.
TEST_F(RecipeUpgrades, LeaveARenamedRuleSubjectToTheMarksOfItsFormerId) {
  const v1::Grant first = [&] {
    daemon::Database database(lab.store / "tercet.db", "lab");
    const auto grants = parsed<v1::Grant>(database.run("SELECT record FROM grants"));
    return *std::ranges::find_if(grants, &v1::Grant::standing);
  }();
  daemon::Store store(lab);
  ASSERT_NE(rule_in(store).id(), first.id());
  store.marks.raise(store.marks.own(v1::Mark::APPROVALS_ENDED, first.id()), 1);
  EXPECT_TRUE(daemon::Consent(store).catch_up(first.id()));
  EXPECT_TRUE(rule_in(store).revoked());
  EXPECT_EQ(rule_in(store).spent(), 1);
}

TEST_F(RecipeUpgrades, LeaveAResultThatTheyHadNoRoomForToBeFetched) {
  daemon::Store(lab).vault.put(
      prediction, daemon::party_items,
      result_with(R"({"version":1,"recipe":"predict","rows":2,"scores":[0.25,0.5],"recipient":1,)"
                  R"("parties":["a","b","c"],"learned":{"parties":[[],[],[]]},)"
                  R"("schema":{"kind":"linear","parties":["a","b","c"],"label":{"name":"y"}}})"));
  EXPECT_EQ(daemons.json("lab", {"jobs", "fetch", prediction})["predictions"][1], 0.5);
}

TEST_F(RecipeUpgrades, GoOnPastADamagedResult) {
  change("UPDATE vault SET sealed = zeroblob(64) WHERE job = ?");
  daemon::Store store(lab);
  EXPECT_FALSE(rule_in(store).revoked());
  EXPECT_THROW(store.vault.get(prediction, daemon::caller_items), Error);
}

}  // namespace
}  // namespace mpc::analytics
