#include <csignal>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "daemon/counting_job.h"
#include "support/errors.h"

namespace mpc::testing {
namespace {

using nlohmann::json;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* six_rows = "a,y\n1,3\n2,5\n3,7\n4,9\n5,11\n6,13\n";
const Words train_rows{"train", "lab:rows", "--label", "y", "--model", "linear", "--save", "m"};
const Words predict_rows{"predict", "lab:rows", "--model", "m"};
const Words standing{"--standing", "--runs", "2", "--until", "2999-01-01"};

class Consent : public ::testing::Test {
 public:
  Consent() {
    daemons.add("lab", "rows", six_rows);
    daemons.add("lab", "numbers", CountingJob::data);
  }

  // Returns the job that it asks approval for.
  std::string refused(const Words& command, const std::string& who = "alice") const {
    const Outcome outcome = daemons.run(who, command);
    EXPECT_THAT(outcome, ends_with(1, "has not approved"));
    EXPECT_EQ(outcome.out, "");
    return job_in(outcome.err);
  }

  void approve_and_run(const Words& command) const {
    daemons.approve(refused(command));
    daemons.must("alice", command);
  }

  Daemons daemons;
};

TEST_F(Consent, NothingRunsUntilAllThreeHaveApproved) {
  const std::string job = daemons.submit("alice", train_rows);
  daemons.must("clinic", {"approve", job});
  daemons.must("lab", {"approve", job});
  ASSERT_TRUE(daemons.reaches(job, "waiting for approval by party 2 (registry)"));
  EXPECT_THAT(daemons.run("alice", {"jobs", "fetch", job}), ends_with(2, "has not finished"));
  EXPECT_THAT(daemons.run("alice", {"approve", job}), ends_with(1, "takes the role operator"));
  EXPECT_THAT(daemons.run("registry", {"explain", job}).out,
              AllOf(HasSubstr("Reads the dataset 'lab:rows'"),
                    HasSubstr("Reveals to party 1 (lab)"), HasSubstr("Stores the model 'm'")));
  daemons.must("registry", {"approve", job});
  daemons.must("alice", {"jobs", "follow", job});
  daemons.must("alice", {"jobs", "fetch", job});

  Words events;
  const json log = daemons.json("lab", {"audit"});
  for (const json& entry : log["entries"]) {
    if (entry["job"] == job)
      events.push_back(entry.value("who", "") + " " + entry.value("event", ""));
  }
  EXPECT_EQ(events, (Words{"alice submitted", "lab approved", "alice started", "alice done",
                           "alice fetched"}));
  EXPECT_THAT(log.dump(), HasSubstr("Reveals to the client 'alice'"));
}

TEST_F(Consent, AnApprovalServesOneRunOfOneProgramByOneClient) {
  daemons.approve(refused(train_rows));
  refused(train_rows, "bob");
  refused(train_rows + Words{"--holdout", "0.2"});
  daemons.must("alice", train_rows);
  refused(train_rows);
}

TEST_F(Consent, AnApprovalBindsTheRecipient) {
  approve_and_run(train_rows);
  daemons.approve(refused(predict_rows + Words{"--to", "lab"}));
  refused(predict_rows);
  refused(predict_rows + Words{"--to", "clinic"});
  daemons.must("alice", predict_rows + Words{"--to", "lab"});
}

TEST_F(Consent, AnApprovalBindsTheVersionsOfDatasetAndModel) {
  approve_and_run(train_rows);
  daemons.approve(refused(predict_rows));
  approve_and_run(train_rows);
  daemons.approve(refused(predict_rows));
  const std::string path = daemons.add("lab", "rows", six_rows);
  daemons.approve(refused(predict_rows));
  std::ofstream(path) << "a,y\n9,3\n2,5\n3,7\n4,9\n5,11\n6,13\n";
  EXPECT_THAT(daemons.run("alice", predict_rows),
              ends_with(1, "no longer the one that was registered"));
}

TEST_F(Consent, AWaitingJobDoesNotRunOnASwappedDataset) {
  const std::string job = daemons.submit("alice", train_rows);
  daemons.add("lab", "rows", six_rows);
  daemons.approve(job);
  EXPECT_THAT(daemons.run("alice", {"jobs", "follow", job}),
              ends_with(2, "has been replaced or removed"));
}

TEST_F(Consent, AResultIsItsClientsAlone) {
  approve_and_run(train_rows);
  const std::string job = daemons.submit("alice", predict_rows);
  daemons.approve(job);
  daemons.must("alice", {"jobs", "follow", job});
  const json scores = daemons.json("alice", {"jobs", "fetch", job})["predictions"];
  EXPECT_NEAR(scores.at(0), 3, 1e-3);
  EXPECT_EQ(daemons.json("alice", {"jobs", "fetch", job})["predictions"], scores);
  for (const Words& command : {Words{"jobs", "fetch"}, {"jobs", "cancel"}, {"explain"}}) {
    EXPECT_THAT(daemons.run("bob", command + Words{job}), ends_with(1, "another client's job"));
  }
  EXPECT_THAT([&] { daemons.connect("bob").wait(job); },
              fails_with<PolicyError>("another client's job"));
  EXPECT_EQ(daemons.json("bob", {"jobs", "list"})["jobs"].size(), 0);
  EXPECT_THAT(daemons.run("lab", {"jobs", "fetch", job}), ends_with(1, "no result for this party"));
}

TEST_F(Consent, AnotherOwnersColumnIsRevealedOnlyIfAllApprove) {
  const std::string job = refused({"reveal", "lab:numbers"});
  EXPECT_THAT(
      daemons.run("lab", {"explain", job}).out,
      HasSubstr(
          "Reveals to the client 'alice': 'x', a secret precise real[3] that is EVERY VALUE"));
  daemons.must("clinic", {"approve", job});
  daemons.must("registry", {"approve", job});
  EXPECT_THAT(daemons.run("alice", {"reveal", "lab:numbers"}),
              ends_with(1, "party 1 (lab) has not approved"));
  daemons.must("lab", {"approve", job});
  EXPECT_EQ(daemons.json("alice", {"reveal", "lab:numbers"})["outputs"]["x"], json({1, -2, 3}));
}

TEST_F(Consent, AStandingRuleSurvivesNewRowsAndNothingElse) {
  approve_and_run(train_rows);
  daemons.approve(refused(predict_rows), standing);
  daemons.add("lab", "rows", "a\n1\n2\n3\n4\n");
  refused(predict_rows);
  daemons.add("lab", "rows", "a\n1\n2\n3\n4\n5\n6\n7\n");
  daemons.add("lab", "other", six_rows);
  refused({"predict", "lab:other", "--model", "m"});
  refused(predict_rows + Words{"--to", "clinic"});
  refused(predict_rows, "bob");
  for (int run = 0; run < 2; ++run) EXPECT_EQ(daemons.json("alice", predict_rows)["rows"], 7);

  daemons.approve(refused(predict_rows), standing);
  daemons.add("lab", "rows", six_rows);
  approve_and_run(train_rows);
  refused(predict_rows);
  EXPECT_THAT(daemons.run("lab", Words{"approve", refused({"reveal", "lab:rows"})} + standing),
              ends_with(2, "not a train, a predict or a describe"));
}

TEST_F(Consent, AStandingRuleSurvivesANewUpload) {
  const auto upload = [&](const std::string& text) {
    daemons.must("alice", {"share", daemons.folder().write("own.csv", text), "--name", "own"});
  };
  const Words fit{"train", "alice:own", "--label", "y", "--model", "linear"};
  upload(six_rows);
  daemons.approve(refused(fit), standing);
  upload(std::string(six_rows) + "7,15\n");
  EXPECT_EQ(daemons.json("alice", fit)["rows"], 7);
}

TEST_F(Consent, AFullExplanationShowsEveryConstant) {
  std::vector<double> weights(2000, 0.5);
  weights.back() = 12345;
  const CountingJob loop;
  Program total("total");
  total.reveal("total", sum(sum(loop.x) * constant(weights)));
  Job whole("weighing");
  const std::string job = daemons.connect().submit(whole.feed(loop.x, "lab:numbers").run(total));
  EXPECT_THAT(daemons.run("lab", {"explain", job}).out, HasSubstr("--full lists every op"));
  EXPECT_THAT(daemons.run("lab", {"explain", job, "--full"}).out, HasSubstr("0.5, 12345]"));
}

TEST_F(Consent, RevokingStopsAJobUntilItIsApprovedAgain) {
  const std::string job = daemons.connect().submit(CountingJob().job(endless));
  daemons.approve(job);
  ASSERT_TRUE(daemons.reaches(job, "running"));
  daemons.must("registry", {"revoke", job});
  ASSERT_TRUE(daemons.reaches(job, "waiting for approval by party 2 (registry)"));
  daemons.must("registry", {"approve", job});
  EXPECT_TRUE(daemons.reaches(job, "running"));
}

TEST_F(Consent, ResumingSpendsNoRunAndARestoredStoreGivesNoneBack) {
  const std::string first = daemons.connect().submit(CountingJob().job(endless));
  daemons.must("lab", {"approve", first, "--runs", "2"});
  const std::string store = daemons.folder().path("lab/store");
  daemons.stop(1, SIGTERM);
  std::filesystem::copy(store, store + ".backup");
  daemons.start(1);
  for (const char* party : {"clinic", "registry"})
    daemons.must(party, {"approve", first, "--runs", "9"});
  ASSERT_TRUE(daemons.reaches(first, "running: running"));
  daemons.stop(2, SIGKILL);
  ASSERT_TRUE(daemons.reaches(first, "waiting"));
  daemons.start(2);
  ASSERT_TRUE(daemons.reaches(first, "running: running"));
  EXPECT_EQ(daemons.json("lab", {"approvals"})["approvals"][0]["runs_left"], 1);
  ASSERT_TRUE(
      daemons.reaches(daemons.connect().submit(CountingJob().job(endless)), "running: running"));

  daemons.stop(1, SIGTERM);
  std::filesystem::remove_all(store);
  std::filesystem::rename(store + ".backup", store);
  daemons.start(1);
  daemons.await_ready();
  EXPECT_TRUE(daemons.reaches(daemons.connect().submit(CountingJob().job(endless)),
                              "waiting for approval by party 1 (lab)"));
}

TEST_F(Consent, ASessionRunsOnlyWhatWasApproved) {
  const CountingJob loop;
  const auto count = [&](const Program& finish) {
    Session session = daemons.connect();
    session.feed(loop.x, "lab:numbers");
    for (int i = 0; i < 4; ++i) session.run(loop.step);
    return session.run(finish);
  };
  daemons.approve(job_refused([&] { count(loop.finish); }));
  const std::string whole = job_refused([&] { count(loop.finish); });
  daemons.approve(whole, {"--runs", "3"});
  CountingJob::expect_right(count(loop.finish), 4);

  Program altered("finish");
  altered.reveal("count", loop.x).reveal("weights", loop.weights);
  EXPECT_NE(job_refused([&] { count(altered); }), whole);
  Program redirected("finish");
  redirected.reveal("count", loop.count, {.to = {2}}).reveal("weights", loop.weights);
  EXPECT_NE(job_refused([&] { count(redirected); }), whole);
  job_refused([&] { count(loop.finish); });
}

TEST_F(Consent, ThePublicStatesOfAModelAreNotReadWithoutIt) {
  const Tensor seen = public_state("seen", constant(std::vector{7.0}), {0, 100});
  Program show("show");
  show.reveal("seen", seen);
  Job whole("keeping");
  const std::string job =
      daemons.connect().submit(whole.run(show).save("kept", {{{"seen", seen}}}));
  daemons.approve(job);
  daemons.must("alice", {"jobs", "follow", job});
  Session session = daemons.connect("bob");
  session.load("kept", {{{"seen", seen}}});
  daemons.approve(job_refused([&] { session.run(show); }));
  EXPECT_EQ(session.run(show).at("seen").item(), 7);
}

TEST_F(Consent, WhatASessionRevealsToAPartyStaysThere) {
  const CountingJob loop;
  Program total("total");
  total.reveal("total", sum(loop.x), {.to = {2}});
  Session session = daemons.connect();
  session.feed(loop.x, "lab:numbers");
  daemons.approve(job_refused([&] { session.run(total); }));
  EXPECT_FALSE(session.run(total).has("total"));
  const std::string record = daemons.json("registry", {"jobs", "list"})["jobs"].back()["job"];
  EXPECT_EQ(daemons.json("registry", {"jobs", "fetch", record})["outputs"]["total"], 2);
  EXPECT_THAT(daemons.run("alice", {"jobs", "fetch", record}).out, Not(HasSubstr("total")));
}

TEST_F(Consent, RolesHoldAtOnePartyAndEndWhenTheClientIsRemoved) {
  const std::string file = daemons.folder().write("own.csv", six_rows);
  EXPECT_THAT(daemons.run("bob", {"share", file, "--name", "own"}),
              ends_with(1, "takes the role owner"));
  EXPECT_THAT(daemons.run("bob", {"audit"}), ends_with(1, "takes the role operator"));

  const std::string job = daemons.submit("alice", train_rows);
  daemons.must("lab", {"clients", "remove", "bob"});
  EXPECT_THAT([&] { daemons.connect("bob"); },
              fails_with<PolicyError>("party 1 (lab) refused", "is unknown"));
  daemons.must("lab",
               {"clients", "add", daemons.folder().path("bob/bob.card"), "--role", "operator"});
  EXPECT_EQ(daemons.json("bob", {"approve", job})["approvals"].size(), 1);
  EXPECT_TRUE(daemons.reaches(job, "approval by party 0 (clinic) and party 2 (registry)"));
  daemons.must("registry", {"clients", "remove", "alice"});
  EXPECT_TRUE(daemons.reaches(job, "party 2 (registry), which does not admit the client"));
  EXPECT_THAT(daemons.run("bob", Words{"submit"} + train_rows),
              ends_with(1, "may not run jobs at party 1 (lab)"));
}

TEST_F(Consent, AnUnknownClientIsRefusedEvenUnderAKnownName) {
  std::filesystem::remove_all(daemons.folder().path("bob"));
  tercet({"keygen", daemons.folder().path("bob"), "--name", "alice"});
  daemons.pin({"clinic/clinic.card", "lab/lab.card", "registry/registry.card"}, {"bob"});
  for (const Words& command : {Words{"datasets", "list"}, {"jobs", "list"}, train_rows}) {
    EXPECT_THAT(daemons.run("bob", command), ends_with(1, "refused this client", "is unknown"));
  }
}

}  // namespace
}  // namespace mpc::testing
