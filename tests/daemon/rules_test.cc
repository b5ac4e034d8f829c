// What a standing rule may admit.
#include <nlohmann/json.hpp>

#include "daemon/daemons.h"

namespace mpc::testing {
namespace {

using ::testing::HasSubstr;

const Words for_years{"--standing", "--runs", "12", "--until", "2999-01-01"};

TEST(Rules, NeverPairRowsByPosition) {
  const Daemons daemons;
  daemons.add("clinic", "month", "a\n0.5\n1.5\n1.5\n2.5\n4.5\n4.5\n");
  const std::string right = "b\n2.5\n2.5\n3.5\n7.5\n8.5\n8.5\n";
  daemons.must("alice", {"share", daemons.add("lab", "month", right), "--name", "month"});
  const Words fit{"--label", "b", "--model", "linear", "--save", "m"};
  const auto refuse_rule = [&](const Words& command) {
    const std::string job = daemons.submit("alice", command);
    EXPECT_THAT(daemons.run("lab", Words{"approve", job} + for_years),
                ends_with(2, "by position", "--key"));
    return job;
  };
  refuse_rule({"describe", "clinic:month", "lab:month"});
  refuse_rule({"describe", "clinic:month", "lab:month", "--by-position"});
  refuse_rule(Words{"train", "clinic:month", "alice:month"} + fit);
  daemons.add("registry", "month", "c\n1.5\n1.5\n0.5\n4.5\n2.5\n2.5\n");
  const std::string once =
      refuse_rule(Words{"train", "clinic:month", "lab:month", "registry:month"} + fit);
  daemons.approve(once);
  daemons.must("alice", {"jobs", "follow", once});
  refuse_rule({"predict", "clinic:month", "registry:month", "--model", "m"});

  // Files that follow each other pair nothing.
  daemons.add("registry", "month", right);
  const Words stacked{"describe", "lab:month", "registry:month"};
  daemons.approve(job_in(daemons.run("alice", stacked).err), for_years);
  EXPECT_EQ(daemons.json("alice", stacked)["columns"]["b"]["mean"], 5.5);
}

// In the sample a job of alice's waits, with such a rule at all three parties.
TEST(OldStores, HaveTheirRulesThatPairByPositionEndedWithAdvice) {
  Daemons daemons({.start = false});
  daemons.take_stores("store_v1_paired");
  const nlohmann::json rule = daemons.json("lab", {"approvals"})["approvals"].back();
  ASSERT_EQ(rule["runs_left"], 0);
  EXPECT_THAT(daemons.run("lab", {"approvals"}).out, HasSubstr("--key"));
  for (const int party : {2, 1, 0}) daemons.start(party);
  daemons.await_ready();

  const std::string job = rule["job"];
  EXPECT_TRUE(daemons.reaches(job, "--key"));
  EXPECT_THAT(daemons.run("alice", {"train", "clinic:month", "lab:month", "--label", "b", "--model",
                                    "linear"}),
              ends_with(1, "by position", "--key"));
  daemons.approve(job);
  daemons.must("alice", {"jobs", "follow", job});
  EXPECT_EQ(daemons.json("alice", {"jobs", "fetch", job})["rows"], 6);
}

}  // namespace
}  // namespace mpc::testing
