#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "cli/process.h"
#include "support/files.h"

// What the data commands open, how they pair rows, and where they write.
namespace mpc {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class TableCommands : public testing::Test {
 protected:
  using Words = std::vector<std::string>;

  // A file whose line i is `line(i)`.
  std::string file(const std::string& name, std::string header, int rows,
                   const std::function<std::string(int)>& line) const {
    for (int i = 0; i < rows; ++i) header += '\n' + line(i);
    return folder_.write(name, header + '\n');
  }

  static Words with(Words command, const Words& more) {
    command.insert(command.end(), more.begin(), more.end());
    return command;
  }

  static json result(const Words& command) {
    const Outcome outcome = tercet(with(command, {"--json"}));
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return json::parse(outcome.out);
  }

  static std::string refusal(const Words& command) {
    const Outcome outcome = tercet(command);
    EXPECT_EQ(outcome.status, 2) << outcome.out;
    return outcome.err;
  }

  DataFolder folder_;
};

TEST_F(TableCommands, TrainOpensNoNameAndNoRareAmount) {
  const std::string visits = file("visits.csv", "id,name,crp,fee,x", 60, [](int i) {
    return fmt::format("{},Name{},{},{},{}", i / 3, static_cast<char>('A' + i / 3),
                       i < 6 ? "77.125" : "<5", i % 3 == 0 && i < 12 ? "$9315" : "$15", i * i % 7);
  });
  const std::string pay =
      file("pay.csv", "id,y", 12, [](int i) { return fmt::format("{},{}", i, i * i % 5); });
  const json fit = result({"train", visits, pay, "--key", "id", "--label", "y", "--model", "linear",
                           "--reveal-model", "--save", folder_.path("model")});
  EXPECT_EQ(fit.at("categories"), json({{"name", {""}}, {"crp", {"<5"}}, {"fee", {"$15"}}}));
  EXPECT_EQ(fit.at("coefficients").size(), 1);
  EXPECT_THAT(fit.at("warnings").dump(), AllOf(HasSubstr("'name'"), HasSubstr("'crp'")));
  std::string seen = fit.dump();
  for (const auto& saved : std::filesystem::directory_iterator(folder_.path("model"))) {
    seen += read_file(saved.path());
  }
  for (const char* rare : {"Name", "77.125", "$9315"}) EXPECT_THAT(seen, Not(HasSubstr(rare)));
}

TEST_F(TableCommands, TrainOpensNoRareClass) {
  const std::string table = file("t.csv", "x,code,word", 24, [](int i) {
    return fmt::format("{},{},{}", i % 5, i == 7 ? 987654 : 3 + i % 2,
                       i == 7 ? "rabies" : (i % 2 == 0 ? "cold" : "flu"));
  });
  const Words train{"train", table,      "--columns", "x",        "--model",
                    "mlp",   "--hidden", "2",         "--epochs", "1"};
  EXPECT_EQ(result(with(train, {"--label", "code"})).at("classes"), json({3, 4, "(other)"}));
  EXPECT_EQ(result(with(train, {"--label", "word"})).at("classes"),
            json({"cold", "flu", "(other)"}));
}

TEST_F(TableCommands, TheWholesOrderStatisticsComeFromTheGroupsShown) {
  const std::string staff =
      folder_.write("staff.csv",
                    "role,pay\ndev,10\ndev,20\ndev,30\ndev,40\ndev,500\n"
                    "director,900\nintern,1\ncook,333\ncook,334\nnurse,335\nnurse,336\n");
  const json whole =
      result({"describe", staff, "--by", "role", "--stats", "min,max,median"})["columns"]["pay"];
  EXPECT_EQ(whole.at("count"), 11);
  EXPECT_EQ(whole.at("min"), 10);
  EXPECT_EQ(whole.at("max"), 500);
  EXPECT_EQ(whole.at("median"), 30);
}

TEST_F(TableCommands, FilesThatAllHaveSomethingLikeAKeyAreNotPairedByPositionUnasked) {
  // y is three times the x of the same person, and the second file is in another order.
  const std::string clinic = file("clinic.csv", "id,x,ward", 12,
                                  [](int i) { return fmt::format("p{},{}.5,{}", i, i, i % 2); });
  const std::string lab = file("lab.csv", "patient,y,z", 12, [](int i) {
    return fmt::format("p{},{},{}.5", i * 5 % 12, 3 * (i * 5 % 12 + 0.5), i % 3);
  });
  const std::string model = folder_.path("model");
  const Words keys{"--key", "id", "--key", "patient"};
  const Words train{"train", clinic,    lab,      "--label", "y",   "--columns",
                    "x,z",   "--model", "linear", "--save",  model, "--reveal-model"};
  const Words describe{"describe", clinic, lab, "--by", "ward"};
  const Words predict{"predict", clinic, lab, "--model", model};
  const auto names_both_ways = AllOf(HasSubstr("--key"), HasSubstr("--by-position"));

  EXPECT_THAT(refusal(train), names_both_ways);
  EXPECT_EQ(result(with(train, {"--by-position"})).at("rows"), 12);
  EXPECT_NEAR(result(with(train, keys))["coefficients"]["x"], 3, 1e-5);
  EXPECT_THAT(refusal(describe), names_both_ways);
  EXPECT_EQ(result(with(describe, keys))["groups"]["1"]["y"]["mean"], 19.5);
  EXPECT_THAT(refusal(predict), names_both_ways);
  const json scores = result(with(with(predict, keys), {"--to", "lab"}));
  EXPECT_EQ(scores["keys"][1], "p5");
  EXPECT_NEAR(scores["predictions"][1], 16.5, 1e-4);
  EXPECT_THAT(refusal(with(with(describe, keys), {"--key", "id"})), HasSubstr("3 times for 2"));
  EXPECT_THAT(refusal(with(with(describe, keys), {"--by-position"})), HasSubstr("give one"));
}

class Loans : public TableCommands {
 protected:
  Loans() {
    result({"train", loans_, "--label", "outcome", "--model", "logistic", "--save", model_});
  }

  Words predict_to(const std::string& output) const {
    return {"predict", fresh_, "--model", model_, "--output", output};
  }

  std::string loans_ = file("loans.csv", "row,x,outcome", 20, [](int i) {
    return fmt::format("{},{},{}", i % 3, i % 7, i % 2 == 0 ? "paid" : "default");
  });
  std::string fresh_ = folder_.write("new.csv", "row,x\n1,2\n");
  std::string model_ = folder_.path("model");
};

TEST_F(Loans, PredictReplacesOnlyEarlierPredictions) {
  const std::string weights = folder_.write("w.safetensors", std::string("\2\0\0\0\0\0\0\0{}", 10));
  for (const std::string& path : {loans_, weights}) {
    const std::string before = read_file(path);
    EXPECT_THAT(refusal(predict_to(path)), HasSubstr("not an earlier output"));
    EXPECT_EQ(read_file(path), before);
  }
  const std::string scores = folder_.write("scores.csv", "row,id,prediction\n1,a,0.5\n2,b,0.5\n");
  for (int again = 0; again < 2; ++again) result(predict_to(scores));
  EXPECT_EQ(std::ranges::count(read_file(scores), '\n'), 2);
}

TEST_F(Loans, TheHeaderOfPredictionsNamesTheirClass) {
  result(predict_to(folder_.path("scores.csv")));
  EXPECT_THAT(read_file(folder_.path("scores.csv")), StartsWith("row,probability_paid\n"));
}

}  // namespace
}  // namespace mpc
