#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "cli/process.h"
#include "support/files.h"

namespace mpc {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::Each;
using testing::HasSubstr;
using testing::Not;

std::vector<std::string> train_diabetes() {
  const std::string folder = TERCET_DIABETES;
  return {"train",   folder + "/clinic.csv", folder + "/lab.csv", folder + "/registry.csv",
          "--label", "progression",          "--model",           "linear"};
}

json json_of(std::vector<std::string> arguments) {
  arguments.emplace_back("--json");
  const Outcome outcome = tercet(arguments);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return json::parse(outcome.out);
}

void expect_refusal(const std::vector<std::string>& arguments,
                    const std::vector<std::string>& named) {
  const Outcome outcome = tercet(arguments);
  EXPECT_EQ(outcome.status, 2) << outcome.err;
  EXPECT_EQ(outcome.out, "");
  for (const std::string& text : named) EXPECT_THAT(outcome.err, HasSubstr(text));
}

TEST(Train, ReachesTheOptimumOnDiabetes) {
  const json result = json_of(train_diabetes());
  EXPECT_NEAR(result.at("loss").get<double>(), 2859.6963, 2.85);
  EXPECT_EQ(result.at("rows"), 442);
  EXPECT_EQ(result.at("features").size(), 10);
  EXPECT_EQ(result.at("warnings"), json::array());
  EXPECT_EQ(result.at("parties"), json::array({"clinic", "lab", "registry"}));
  for (const char* key : {"seconds", "bytes", "rounds"}) EXPECT_GT(result.at("cost").at(key), 0);
  const json& learned = result.at("learned").at("parties");
  EXPECT_TRUE(learned.at(0).empty() && learned.at(1).empty());
  EXPECT_EQ(learned.at(2).at(0), "the loss at each step");
}

void expect_five_digits(const json& got, double expected) {
  EXPECT_NEAR(got.get<double>() / expected, 1, 5e-6) << expected;
}

TEST(Train, RevealsThePublishedCoefficientsOfDiabetes) {
  std::vector<std::string> command = train_diabetes();
  command.emplace_back("--reveal-model");
  const json fit = json_of(command);
  expect_five_digits(fit.at("coefficients").at("bmi"), 5.60296209);
  expect_five_digits(fit.at("coefficients").at("ltg"), 68.4831250);
  expect_five_digits(fit.at("intercept"), -334.567139);
  expect_five_digits(fit.at("r_squared"), 0.517748);
  expect_five_digits(fit.at("loss"), 2859.6963);
  EXPECT_THAT(tercet(command).out, testing::ContainsRegex("bmi +5.60296 +0.7171\n"));
}

// The figures are those of a join and a fit in exact rational arithmetic.
TEST(Train, FitsTheKeyedExampleAsACleartextJoinDoes) {
  const std::string folder = TERCET_DIABETES "_keyed/";
  for (const char* solver : {"sgd", "direct"}) {
    const json fit = json_of({"train", folder + "clinic.csv", folder + "lab.csv",
                              folder + "registry.csv", "--key", "id", "--label", "progression",
                              "--model", "linear", "--solver", solver, "--reveal-model"});
    EXPECT_EQ(fit.at("rows"), 400);
    expect_five_digits(fit.at("loss"), 2908.8591);
    expect_five_digits(fit.at("intercept"), -338.262934);
    const json expected{{"age", -0.0427181408}, {"sex", -22.1145521}, {"bmi", 5.64627707},
                        {"bp", 1.03633736},     {"tc", -1.10509027},  {"ldl", 0.716754417},
                        {"hdl", 0.44754504},    {"tch", 6.63143667},  {"ltg", 70.7252306},
                        {"glu", 0.278358991}};
    for (const auto& [name, value] : expected.items()) {
      expect_five_digits(fit.at("coefficients").at(name), value);
    }
  }
}

TEST(Describe, PrintsTablesAndJsonWithNullsForWhatIsSuppressed) {
  const DataFolder folder;
  const std::vector<std::string> command{
      "describe",
      folder.write("north.csv", "team,pay,bonus,name\nx\033,1,,a\nx\033,2,,b\n"),
      folder.write("south.csv", "Pay;Team;Bonus;Name\n3,0;x\033;1;c\n"),
      "--by",
      "team",
      "--min-group",
      "3",
      "--stats",
      "mean,median"};
  const json result = json_of(command);
  const json figures{
      {"pay", {{"count", 3}, {"mean", 2}, {"std", 1}, {"median", 2}}},
      {"bonus", {{"count", nullptr}, {"mean", nullptr}, {"std", nullptr}, {"median", nullptr}}}};
  EXPECT_EQ(result.at("columns"), figures);
  EXPECT_EQ(result.at("groups"), json({{"x\033", figures}}));
  EXPECT_EQ(result.at("text_columns"), json::array({"name"}));
  EXPECT_THAT(tercet(command).out,
              AllOf(testing::ContainsRegex("pay +3 +2 +1 +2\n"), Not(HasSubstr("\033"))));
  expect_refusal({"describe", command[1], "--stats", "mode"}, {"'mode'"});
  expect_refusal({"describe", command[1], "--min-group", "0"}, {"--min-group"});
}

TEST(Train, WritesPlainTextWhenThereIsNoTerminal) {
  std::vector<std::string> command = train_diabetes();
  command.insert(command.end(), {"--solver", "sgd"});
  const Outcome outcome = tercet(command);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("2859.7"), HasSubstr("****"), HasSubstr("rounds"),
                                 HasSubstr("party 2 (registry)")));
  EXPECT_THAT(outcome.err, HasSubstr("training"));
  EXPECT_THAT(outcome.out + outcome.err,
              Each(testing::AnyOf('\n', AllOf(testing::Ge(' '), testing::Le('~')))));
}

TEST(Train, AndPredictReadEachFileAsItsFlagsSay) {
  const DataFolder folder;
  const std::string x = folder.write("x.csv", "a:b\n1,250:1\n2,125:0\n4,375:1\n8,625:3\n");
  const std::string y = folder.write("y.csv", "y\n2.500\n4.250\n8.750\n17.250\n");
  const auto train = [&](const std::vector<std::string>& flags) {
    std::vector<std::string> command{"train", x, y, "--label", "y", "--model", "linear"};
    command.insert(command.end(), flags.begin(), flags.end());
    return command;
  };
  expect_refusal(train({"--separator", ":"}), {"x.csv", "column 'a'", "--decimal"});
  expect_refusal(train({"--separator", "pipe"}), {"--separator", "'pipe'"});
  expect_refusal(train({"--decimal", ";"}), {"--decimal", "';'"});
  expect_refusal(train({"--decimal", ",", "--decimal", ".", "--decimal", "."}),
                 {"3 times", "2 file"});
  expect_refusal(train({"--decimal", ",", "--config", "client.toml"}), {"datasets add"});

  json_of(train({"--separator", ":", "--decimal", "comma", "--decimal", "auto", "--save",
                 folder.path("model")}));
  const json scores = json_of(
      {"predict", "--separator", ":", "--decimal", ",", x, "--model", folder.path("model")});
  EXPECT_THAT(scores.at("predictions").get<std::vector<double>>(),
              testing::Pointwise(testing::DoubleNear(0.01), {2.5, 4.25, 8.75, 17.25}));
}

TEST(Train, NamesTheFileRowAndColumnOfABadCell) {
  const DataFolder folder;
  const std::string good = folder.write("good.csv", "y\n1\n2\n3\n");
  for (const std::string cell : {"secret", "inf", "1e999"}) {
    const std::string bad = folder.write("bad.csv", "a,b\n1,2\n3," + cell + "\n5,6\n");
    expect_refusal({"train", good, bad, "--label", "y", "--model", "linear"},
                   {"bad.csv", "row 2", "column 'b'"});
  }
}

TEST(Train, NamesFilesThatCannotBeUsed) {
  const DataFolder folder;
  const std::string good = folder.write("good.csv", "y\n1\n2\n3\n");
  const auto beside = [&](const std::string& file) -> std::vector<std::string> {
    return {"train", good, file, "--label", "y", "--model", "linear"};
  };
  expect_refusal(beside(folder.path("missing.csv")), {"missing.csv"});
  expect_refusal(beside(folder.write("short.csv", "a\n1\n2\n")),
                 {"good.csv has 3 rows", "short.csv has 2"});
  expect_refusal(beside(folder.write("ragged.csv", "a,b\n1,2\n3\n4,5\n")), {"ragged.csv", "row 2"});
  expect_refusal(beside(folder.write("huge.csv", "a\n1\n1e30\n3\n")), {"huge.csv", "column 'a'"});
  expect_refusal({"train", good, "--label", "z", "--model", "linear"}, {"'z'"});
}

TEST(Train, NamesNeverDriveTheTerminalOrBreakTheJson) {
  const DataFolder folder;
  const std::string file = folder.write("\x1b[31m\xff.csv", "a\x1b[2J,y\n0,0\n1,2\n2,1\n");
  for (const char* label : {"y", "\x1b[5m"}) {
    const Outcome outcome = tercet({"train", file, "--label", label, "--model", "linear"});
    EXPECT_THAT(outcome.out + outcome.err, AllOf(HasSubstr("\\x1b"), Not(HasSubstr("\x1b"))));
  }
  EXPECT_EQ(json_of({"train", file, "--label", "y", "--model", "linear"}).at("features").at(0),
            "a\x1b[2J");
}

TEST(Train, NamesCollinearColumnsOnStandardErrorAndPrintsNoCoefficientForThem) {
  const DataFolder folder;
  const Outcome outcome = tercet(
      {"train", folder.write("line.csv", "x,twice,z,y\n1,2,0,1\n2,4,1,7\n4,8,0,4\n5,10,2,15\n"),
       "--label", "y", "--model", "linear", "--reveal-model"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("see warnings"), testing::ContainsRegex("z +5 "),
                                 testing::ContainsRegex("twice +not determined +not determined")));
  EXPECT_THAT(outcome.err, HasSubstr("warning: in the training rows, 'twice' is constant or coll"));
}

// Two classes that overlap in x, whose only optimum follows by hand: a quarter of the rows at
// x = 100 are in class 1, and three quarters of those at x = 300.
class SavedModel : public testing::Test {
 protected:
  std::vector<std::string> train(const std::string& kind,
                                 const std::vector<std::string>& more = {}) const {
    std::vector<std::string> words{"train",   bank_, shop_,    "--label", "=late",
                                   "--model", kind,  "--save", model_};
    words.insert(words.end(), more.begin(), more.end());
    return words;
  }

  const DataFolder folder_;
  const std::string bank_ =
      folder_.write("bank.csv", "x\n100\n100\n100\n100\n300\n300\n300\n300\n");
  const std::string shop_ = folder_.write("shop.csv", "=late\n0\n0\n0\n1\n0\n1\n1\n1\n");
  const std::string fresh_ = folder_.write("fresh.csv", "name,X\n=cmd(),300\nBo,200\nCy,100\n");
  const std::string model_ = folder_.path("model");
};

TEST_F(SavedModel, OutlivesItsPartiesAndAFailedTraining) {
  const json trained = json_of(train("logistic", {"--l2", "0"}));
  EXPECT_NEAR(trained.at("loss").get<double>(), 0.562335, 1e-4);
  EXPECT_EQ(trained.at("accuracy"), 0.75);
  EXPECT_EQ(trained.at("classes"), json::array({0, 1}));
  const auto expect_predictions = [&] {
    const json result = json_of({"predict", fresh_, "--model", model_, "--to", "shop"});
    EXPECT_THAT(result.at("predictions").get<std::vector<double>>(),
                testing::Pointwise(testing::DoubleNear(1e-4), {0.75, 0.5, 0.25}));
    EXPECT_EQ(result.at("learned").at("parties"), json::parse(R"([[], ["the predictions",
        "which of those rows have no prediction, being unmatched or missing a value"], []])"));
    EXPECT_GT(result.at("cost").at("bytes"), 0);
  };
  expect_predictions();

  const Outcome outcome = tercet(train("mlp", {"--task", "regress", "--rate", "1000"}));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("blew up"), HasSubstr("--rate below")));
  expect_predictions();
}

TEST_F(SavedModel, WritesAnOutputOfNumbersAndNeverOverAnInput) {
  EXPECT_THAT(tercet(train("linear")).out, HasSubstr("Saved in"));
  const std::string output = folder_.write("scores.csv", "row,prediction\n");
  expect_refusal({"predict", shop_, "--model", model_, "--output", output},
                 {"'x' of party 0 (bank)"});
  EXPECT_EQ(read_file(output), "row,prediction\n");
  EXPECT_EQ(tercet({"predict", fresh_, "--model", model_, "--output", output}).status, 0);
  EXPECT_THAT(read_file(output), testing::MatchesRegex("row,prediction\n1,0.7[0-9]+\n2,0.[0-9]+\n"
                                                       "3,0.2[0-9]+\n"));

  const std::string before = read_file(fresh_);
  std::filesystem::create_symlink(fresh_, folder_.path("link.csv"));
  for (const std::string& path : {fresh_, folder_.path("link.csv"), model_ + "/scores.csv",
                                  folder_.path(), folder_.path("no/scores.csv")}) {
    expect_refusal({"predict", fresh_, "--model", model_, "--output", path}, {"--output", path});
  }
  EXPECT_EQ(read_file(fresh_), before);
  expect_refusal({"predict", fresh_, "--model", model_, "--to", "lab"},
                 {"'lab'", "party 1 (shop)"});
  expect_refusal({"predict", fresh_, "--model", folder_.path("none")}, {"none"});
}

TEST_F(SavedModel, ReportsTheHeldOutRows) {
  const json result =
      json_of(train("mlp", {"--holdout", "0.25", "--hidden", "3,2", "--epochs", "2"}));
  EXPECT_EQ(result.at("rows"), 6);
  EXPECT_EQ(result.at("loss_history").size(), 3);
  const json& holdout = result.at("holdout");
  EXPECT_EQ(holdout.at("rows"), 2);
  EXPECT_EQ(holdout.at("row_numbers").size(), 2);
  EXPECT_GT(holdout.at("loss"), 0);
  EXPECT_THAT(holdout.at("accuracy").get<double>(), testing::AnyOf(0, 0.5, 1));
}

TEST_F(SavedModel, BadOptionsAreRefusedBeforeAnyFileIsRead) {
  const auto expect_refused = [&](const std::string& kind, const std::string& flag,
                                  const std::string& value) {
    expect_refusal({"train", "missing.csv", "--label", "y", "--model", kind, flag, value}, {flag});
  };
  for (const std::string& path : {bank_, folder_.path("no/model"), std::string()}) {
    expect_refused("linear", "--save", path);
  }
  for (const char* fraction : {"1", "-0.1", "nan", "20%"}) {
    expect_refused("linear", "--holdout", fraction);
  }
  expect_refused("logistic", "--rate", "0.1");
  expect_refused("mlp", "--rate", "0");
  expect_refused("mlp", "--hidden", "8,0");
  expect_refused("mlp", "--epochs", "99999999999999999999");
  expect_refused("mlp", "--batch-size", "0");
}

TEST(Usage, NamesTheWrongArgument) {
  expect_refusal({}, {"--help"});
  expect_refusal({"fit"}, {"fit"});
  expect_refusal({"train", "a.csv", "--model", "linear"}, {"--label"});
  expect_refusal({"train", "a.csv", "--label", "y", "--model", "forest"}, {"--model", "forest"});
  expect_refusal({"bench", "divide"}, {"divide", "mul_int"});
  expect_refusal({"bench", "--link", "rdma"}, {"--link", "direct"});
  expect_refusal({"bench", "--size", "1000000"}, {"--size", "matmul"});
  for (const char* size : {"0", "-1", "many", "", "1000000000000", "99999999999999999999"}) {
    expect_refusal({"bench", "mul", "--size", size}, {"--size"});
  }
  expect_refusal({"init", "trial", "--hosts", "127.0.0.1:7000"}, {"--hosts"});
}

TEST(Usage, HelpAndVersionGoToStandardOutput) {
  EXPECT_THAT(tercet({"--version"}).out, testing::MatchesRegex("tercet [0-9.]+\n"));
  for (const std::string command : {"train", "predict", "bench", "init"}) {
    const Outcome outcome = tercet({command, "--help"});
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.out, HasSubstr("Examples:\n  tercet " + command));
  }
}

TEST(Usage, AFailedWriteIsAFailure) {
  for (const std::string redirection : {">/dev/full", ">&-"}) {
    const Outcome outcome =
        Process({"sh", "-c", "exec \"$0\" bench mul --size 1 " + redirection, TERCET_BINARY})
            .wait();
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("cannot write to standard output"));
  }
}

TEST(Init, WritesAClusterOnceAndWarnsWhoHoldsTheKeys) {
  const DataFolder folder;
  const Outcome outcome = tercet({"init", folder.path("trial"), "--allow-all"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("every key"));
  for (const std::string file :
       {"party0/party.toml", "party1/party.toml", "party2/party.toml", "client/client.toml"}) {
    EXPECT_NE(read_file(folder.path("trial/" + file)), "") << file;
  }
  expect_refusal({"init", folder.path("trial")}, {"trial"});
}

TEST(Bench, RunsEveryWorkloadUnlessSomeAreNamed) {
  EXPECT_EQ(json_of({"bench", "--size", "8"}).size(), 14);
}

TEST(Bench, FullSizeWorkloadsThatSortKeepTheirTrafficAndRounds) {
  const json results = json_of({"bench", "sort", "join"});
  for (const auto& [name, most_bytes] : {std::pair{"sort", 130'000'000}, {"join", 450'000'000}}) {
    EXPECT_GE(results.at(name).at("bytes"), 100'000'000) << name;
    EXPECT_LE(results.at(name).at("bytes"), most_bytes) << name;
    EXPECT_LE(results.at(name).at("rounds"), 500) << name;
    EXPECT_EQ(results.at(name).at("max_error"), 0) << name;
  }
}

TEST(Bench, FullSizeWorkloadsKeepTheirTrafficAndRounds) {
  const json results = json_of({"bench", "mul_int", "mul", "mse", "matmul", "chain", "relu", "exp",
                                "reciprocal", "sigmoid", "mlp", "lenet"});
  const auto expect_cost = [&](const char* name, int bytes, int rounds,
                               double error = 2.0 / 65536) {
    const json& result = results.at(name);
    EXPECT_EQ(result.at("bytes"), bytes) << name;
    EXPECT_EQ(result.at("rounds"), rounds) << name;
    EXPECT_LE(result.at("max_error"), error) << name;
    EXPECT_LE(result.at("fastest"), result.at("seconds")) << name;
    EXPECT_GE(result.at("slowest"), result.at("seconds")) << name;
    EXPECT_GT(result.at("seconds"), 0) << name;
  };
  // The handshake takes 432 bytes and one round.
  expect_cost("mul_int", 24'000'432, 2);
  expect_cost("mul", 28'000'432, 3);
  expect_cost("mse", 480, 3);
  expect_cost("matmul", 7'406'000, 3);
  expect_cost("relu", 69'500'432, 7);
  expect_cost("exp", 3'200'432, 3);
  expect_cost("reciprocal", 38'037'932, 15);
  expect_cost("sigmoid", 24'175'432, 4);
  expect_cost("chain", 24'432, 1001);
  expect_cost("mlp", 9'390'988, 54, 0.002);
  expect_cost("lenet", 204'373'186, 102, 0.002);
}

// Contributions are checked 512 at a time, so this has a full batch and a last one.
TEST(Bench, ARoundOfContributionsKeepsItsTrafficAndRounds) {
  const json result = json_of({"bench", "aggregate", "--size", "1000"}).at("aggregate");
  EXPECT_EQ(result.at("bytes"), 15'146'828);
  EXPECT_EQ(result.at("rounds"), 49);
  EXPECT_EQ(result.at("max_error"), 0);
}

TEST(Bench, SaysWhichLinkItUsedAndSendsTheSameOverBoth) {
  const json usual = json_of({"bench", "relu", "aggregate", "--size", "1000"});
  const json direct = json_of({"bench", "relu", "aggregate", "--size", "1000", "--link", "direct"});
  for (const char* name : {"relu", "aggregate"}) {
    EXPECT_EQ(usual.at(name).at("link"), "grpc");
    EXPECT_EQ(direct.at(name).at("link"), "direct");
    EXPECT_EQ(direct.at(name).at("bytes"), usual.at(name).at("bytes")) << name;
  }
  EXPECT_THAT(tercet({"bench", "mul", "--size", "1", "--link", "direct"}).out, HasSubstr("direct"));
}

TEST(Bench, AWideAreaChangesNoResultTrafficOrRound) {
  const json result =
      json_of({"bench", "mul_int", "--size", "100000", "--wide-area"}).at("mul_int");
  EXPECT_EQ(result.at("bytes"), 2'400'432);
  EXPECT_EQ(result.at("rounds"), 2);
  EXPECT_EQ(result.at("max_error"), 0);
}

}  // namespace
}  // namespace mpc
