#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "daemon/daemons.h"

// Who is told what by the recipes, and what a standing rule keeps them from telling.
namespace mpc::testing {
namespace {

class Probes : public ::testing::Test {
 protected:
  Probes() {
    std::string patients = "id,ward,age\n";
    for (int i = 0; i < 12; ++i) {
      patients += "p" + std::to_string(i) + (i < 6 ? ",north," : ",south,") +
                  std::to_string(30 + i * i % 7) + '\n';
    }
    daemons_.add("clinic", "patients", patients);
    probe_with(12, 1);
  }

  // The lab's file has twelve rows. The first `real` have a patient's key, `copies` times each.
  void probe_with(int real, int copies) const {
    std::string rows = "id,y\n";
    for (int i = 0; i < 12; ++i) {
      rows += (i < real ? "p" : "invented") + std::to_string(i / copies) + ',' +
              std::to_string(i * i % 5) + '\n';
    }
    daemons_.add("lab", "probe", rows);
  }

  std::string job_for(const Words& command) const {
    return job_in(daemons_.run("alice", command).err);
  }

  void make_rule(const Words& command) const {
    daemons_.approve(job_for(command), {"--standing", "--runs", "9", "--until", "2999-01-01"});
  }

  // The command must end alike with no real key and with one, whether or not the keys repeat.
  void expect_one_refusal(const Words& command) const {
    std::set<std::string> messages;
    for (const auto& [real, copies] : {std::pair{0, 1}, {1, 1}, {6, 6}}) {
      probe_with(real, copies);
      const Outcome outcome = daemons_.run("alice", command);
      EXPECT_THAT(outcome, ends_with(1, "asks for 5"));
      messages.insert(outcome.err.substr(outcome.err.rfind("tercet: ")));
    }
    EXPECT_EQ(messages.size(), 1) << ::testing::PrintToString(messages);
  }

  Daemons daemons_;
  const Words tables_{"clinic:patients", "lab:probe", "--key", "id"};
  const Words train_ = Words{"train"} + tables_ + Words{"--label", "y", "--model", "linear"};
};

TEST_F(Probes, ExplainNamesTheClientAmongThoseWhoLearnTheCategories) {
  std::istringstream lines(daemons_.run("clinic", {"explain", job_for(train_)}).out);
  int shared = 0;
  for (std::string line; std::getline(lines, line);) {
    if (line.find("all three parties") == std::string::npos) continue;
    EXPECT_THAT(line, ::testing::HasSubstr("'alice'"));
    shared += line.find("categories that 'ward'") == std::string::npos ? 0 : 1;
  }
  EXPECT_EQ(shared, 1);
}

TEST_F(Probes, UnderARuleTrainDoesNotTellWhetherOneKeyIsReal) {
  make_rule(train_);
  EXPECT_EQ(daemons_.json("alice", train_)["matched_rows"], 12);
  expect_one_refusal(train_);
}

TEST_F(Probes, UnderARulePredictDoesNotTellWhetherOneKeyIsReal) {
  const Words save = train_ + Words{"--save", "m"};
  daemons_.approve(job_for(save));
  daemons_.must("alice", save);
  const Words predict = Words{"predict"} + tables_ + Words{"--model", "m", "--to", "lab"};
  make_rule(predict);
  EXPECT_EQ(daemons_.json("alice", predict)["rows"], 12);
  expect_one_refusal(predict);
}

TEST_F(Probes, UnderARuleDescribeDoesNotTellWhetherOneKeyIsReal) {
  const Words describe = Words{"describe"} + tables_;
  make_rule(describe);
  EXPECT_EQ(daemons_.json("alice", describe)["columns"]["y"]["count"], 12);
  for (const int real : {0, 6}) {
    probe_with(real, 6);
    EXPECT_TRUE(daemons_.json("alice", describe)["columns"]["y"]["count"].is_null()) << real;
  }
}

}  // namespace
}  // namespace mpc::testing
