#include <nlohmann/json.hpp>

#include "daemon/backup.h"

namespace mpc::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

// The lab's backups are restored. The other two operators allow whatever is asked of them.
class Restoring : public ::testing::Test {
 public:
  Restoring() { daemons.add("lab", "pay", "x\n1\n2\n3\n4\n5\n6\n"); }

  std::string refused() const { return job_in(daemons.run("alice", describe).err); }

  std::string approved(const std::string& runs) const {
    std::string job = refused();
    const Words rule{"approve", job, "--standing", "--until", "2099-01-01", "--runs"};
    for (const char* party : {"clinic", "registry"}) daemons.must(party, rule + Words{"99"});
    daemons.must("lab", rule + Words{runs});
    return job;
  }

  void upload(const std::string& name, const std::string& value) const {
    daemons.must("alice",
                 {"share", daemons.folder().write("v.csv", "v\n" + value + "\n"), "--name", name});
  }

  std::string held_by(const std::string& party) const {
    return daemons.json(party, {"datasets", "list"}).dump();
  }

  Daemons daemons;
  Words describe{"describe", "lab:pay"};
};

TEST_F(Restoring, LeavesARevokedRuleRevokedUntilItIsApprovedAgain) {
  const std::string job = approved("9");
  const Backup backup(daemons, 1);
  daemons.must("alice", describe);
  daemons.must("lab", {"revoke", job});
  backup.restore();
  EXPECT_THAT(daemons.run("alice", describe), ends_with(1, "party 1 (lab) has not approved"));
  EXPECT_EQ(daemons.json("lab", {"approvals"})["approvals"][0]["revoked"], true);
  EXPECT_THAT(daemons.run("lab", {"audit"}).out,
              AllOf(HasSubstr("restored"), HasSubstr("revoked")));
  daemons.must("lab", {"approve", refused()});
  daemons.must("alice", describe);
}

TEST_F(Restoring, AnOldConfigurationWithItsStoreLeavesARemovedClientRemoved) {
  const std::string config = daemons.config("lab");
  const std::string copy = daemons.folder().path("party.toml.bak");
  std::filesystem::copy(config, copy);
  const Backup backup(daemons, 1);
  daemons.stop(1, SIGTERM);
  EXPECT_EQ(daemons.run("lab", {"clients", "remove", "bob"}).err, "");
  std::filesystem::rename(copy, config);
  backup.restore_stopped();
  EXPECT_THAT(daemons.run("lab", {"clients", "list"}).out, Not(HasSubstr("bob")));
  EXPECT_THAT(daemons.run("bob", {"datasets", "list"}),
              ends_with(0, "party 1 (lab) refused this client"));

  daemons.must("lab",
               {"clients", "add", daemons.folder().path("bob/bob.card"), "--role", "analyst"});
  EXPECT_THAT(held_by("bob"), HasSubstr("lab:pay"));
  backup.restore();
  EXPECT_THAT(held_by("bob"), HasSubstr("lab:pay"));
}

TEST_F(Restoring, UndoesNothingThatWasRefusedWhileTheDaemonWasDown) {
  const std::string rule = approved("9");
  const std::string waiting = daemons.submit("alice", {"describe", "lab:pay", "--stats", "max"});
  daemons.add("lab", "other", "x\n1\n");
  daemons.must("lab", {"contributors", "add", daemons.folder().path("bob/bob.card")});
  const Backup backup(daemons, 1);
  daemons.stop(1, SIGTERM);
  for (const Words& refusal :
       {Words{"revoke", rule}, Words{"jobs", "cancel", waiting},
        Words{"datasets", "remove", "other"}, Words{"contributors", "remove", "bob"}}) {
    EXPECT_EQ(daemons.run("lab", refusal).err, "");
  }
  backup.restore_stopped();
  EXPECT_THAT(daemons.run("alice", describe), ends_with(1, "party 1 (lab) has not approved"));
  EXPECT_THAT(daemons.state("lab", waiting), HasSubstr("cancelled"));
  EXPECT_THAT(held_by("lab"), Not(HasSubstr("lab:other")));
  EXPECT_THAT(daemons.json("lab", {"contributors", "list"})["contributors"], IsEmpty());

  daemons.must("lab", {"contributors", "add", daemons.folder().path("bob/bob.card")});
  Backup(daemons, 1).restore();
  EXPECT_EQ(daemons.json("lab", {"contributors", "list"})["contributors"].size(), 1);
}

TEST_F(Restoring, IsWarnedOfWhenNoOtherPartyCanKeepARevocation) {
  const std::string job = approved("9");
  for (const int party : {0, 2}) daemons.stop(party, SIGTERM);
  EXPECT_THAT(daemons.run("lab", {"revoke", job}), ends_with(0, "no other party could be told"));
}

TEST_F(Restoring, DoesNotBringBackAWiderApprovalOrASpentRun) {
  const std::string job = approved("9");
  const Backup wide(daemons, 1);
  daemons.must("lab", {"approve", job, "--standing", "--until", "2099-01-01", "--runs", "2"});
  const Backup unspent(daemons, 1);
  daemons.must("alice", describe);
  unspent.restore();
  EXPECT_EQ(daemons.json("lab", {"approvals"})["approvals"][0]["runs_left"], 1);
  wide.restore();
  EXPECT_THAT(daemons.run("alice", describe), ends_with(1, "party 1 (lab) has not approved"));
}

TEST_F(Restoring, OfEachPartyInTurnLosesNoRefusal) {
  upload("gone", "1");
  const Backup clinic(daemons, 0);
  const Backup lab(daemons, 1);
  const Backup registry(daemons, 2);
  daemons.must("alice", {"datasets", "remove", "alice:gone"});
  for (const Backup* backup : {&clinic, &lab, &registry}) backup->restore();
  for (const std::string& party : party_names)
    EXPECT_THAT(held_by(party), Not(HasSubstr("alice:gone"))) << party;
}

TEST_F(Restoring, LeavesAnUploadThatOnePartyLacksNamedAndRemovable) {
  upload("replaced", "1");
  const Backup backup(daemons, 1);
  upload("replaced", "2");
  upload("later", "3");
  backup.restore();
  EXPECT_THAT(held_by("lab"), Not(HasSubstr("alice:")));
  EXPECT_THAT(daemons.run("alice", {"reveal", "alice:later"}).err,
              HasSubstr("The store of party 1 (lab) was restored from a backup"));
  const auto problems = [&] {
    return daemons.json("alice", {"status"})["parties"][1]["problems"].dump();
  };
  EXPECT_THAT(problems(), AllOf(HasSubstr("restored from a backup"),
                                HasSubstr("lacks 'alice:later', 'alice:replaced'")));

  daemons.must("alice", {"datasets", "remove", "alice:later"});
  for (const std::string& party : party_names)
    EXPECT_THAT(held_by(party), Not(HasSubstr("alice:later"))) << party;
  upload("replaced", "4");
  EXPECT_THAT(problems(), Not(HasSubstr("lacks")));
  EXPECT_THAT(daemons.run("alice", {"datasets", "remove", "alice:later"}),
              ends_with(2, "no upload or model"));
}

TEST_F(Restoring, OfNothingEndsTheJobsThatTheStoreHeldAndIsNamed) {
  const std::string job = daemons.submit("alice", describe);
  for (const std::string& party : party_names)
    ASSERT_TRUE(eventually(
        [&] { return daemons.state(party, job).find("approval") != std::string::npos; }));
  EXPECT_EQ(daemons.json("alice", {"status"})["parties"][1]["problems"].size(), 0);
  daemons.stop(1, SIGTERM);
  std::filesystem::remove_all(daemons.folder().path("lab/store"));
  daemons.start(1);
  daemons.await_ready();
  ASSERT_THAT(daemons.run("alice", {"status"}).out, HasSubstr("or wiped"));
  EXPECT_THAT(daemons.run("clinic", {"jobs", "follow", job}).err,
              HasSubstr("party 1 (lab) has lost the job"));
  EXPECT_THAT(daemons.run("alice", {"jobs", "follow", job}).err, HasSubstr("or wiped"));
  EXPECT_THAT(daemons.run("alice", describe), ends_with(2, "no dataset", "party 1 (lab)", "wiped"));
}

TEST(Clocks, ThatAreThreeDaysFastAreNamedInStatusNotesAndRefusals) {
  Daemons daemons;
  daemons.add("lab", "pay", "x\n1\n2\n3\n4\n5\n6\n");
  daemons.stop(1, SIGTERM);
  daemons.start(1, {"LD_PRELOAD=" TERCET_FAULTS, "CLOCK_SECONDS=259200",
                    "ASAN_OPTIONS=verify_asan_link_order=0"});
  const std::string fast = "3 days ahead of the other parties'";
  Outcome status;
  ASSERT_TRUE(eventually([&] {
    status = daemons.run("alice", {"status"});
    return status.status == 0 || status.out.find(fast) != std::string::npos;
  }));
  ASSERT_EQ(status.status, 1);
  const std::string job = daemons.submit("alice", {"describe", "lab:pay"});
  EXPECT_TRUE(daemons.reaches(job, "party 1 (lab), whose clock is " + fast));
  daemons.must("clinic", {"approve", job, "--runs", "2"});
  EXPECT_THAT(daemons.run("alice", {"describe", "lab:pay"}).err, HasSubstr(fast));
}

}  // namespace
}  // namespace mpc::testing
