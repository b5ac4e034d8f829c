// What is one client's own, and who counts as that client.
#include <csignal>
#include <nlohmann/json.hpp>

#include "client/daemon_client.h"
#include "daemon/counting_job.h"
#include "mpc/cluster/config.h"
#include "support/errors.h"

namespace mpc::testing {
namespace {

using nlohmann::json;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

const Words train_ward{"train", "lab:wards", "--label", "y", "--model", "linear", "--save", "stay"};
const Words predict_ward{"predict", "lab:wards", "--model", "stay"};

class Ownership : public ::testing::Test {
 public:
  Ownership() {
    std::string text = "ward,y\n";
    for (int i = 0; i < 6; ++i) text += "cardiology,3\noncology,7\n";
    daemons.add("lab", "wards", text);
  }

  std::string finished(const std::string& who, const Words& command,
                       const Words& flags = {}) const {
    const std::string job = daemons.submit(who, command);
    daemons.approve(job, flags);
    daemons.must(who, {"jobs", "follow", job});
    return job;
  }

  // All that the daemons send to bob in answer to a question.
  std::string told_to_bob(const tercet::v1::Question& question) const {
    const ClientConfig bob = load_client_config(daemons.config("bob"));
    std::string bytes;
    for (const auto& answer : DaemonClient(bob.cluster, bob.identity).ask_all(question))
      bytes += answer.SerializeAsString();
    return bytes;
  }

  void at_each_party(const Words& command) const {
    for (const std::string& party : party_names) daemons.must(party, command);
  }

  void admit(const std::string& card) const {
    at_each_party(
        {"clients", "add", daemons.folder().path(card), "--role", "analyst", "--role", "owner"});
  }

  // Someone else called alice, whose commands are those of "namesake".
  void make_namesake() const {
    tercet({"keygen", daemons.folder().path("namesake"), "--name", "alice"});
    daemons.pin({"clinic/clinic.card", "lab/lab.card", "registry/registry.card"}, {"namesake"});
  }

  void while_stopped(const std::function<void()>& change) {
    for (const int party : {0, 1, 2}) daemons.stop(party, SIGTERM);
    change();
    for (const int party : {2, 1, 0}) daemons.start(party);
    ASSERT_TRUE(eventually([&] { return daemons.run("bob", {"status"}).status == 0; }));
  }

  Daemons daemons;
};

TEST_F(Ownership, AModelsMetadataGoesToItsAuthorOperatorsAndApprovedWork) {
  finished("alice", train_ward);
  const auto metadata = [](Session& session) {
    return json(session.find_checkpoint("stay").value()).dump();
  };
  Session author = daemons.connect();
  EXPECT_THAT(metadata(author), HasSubstr("oncology"));

  tercet::v1::Question list;
  list.mutable_list_sources();
  EXPECT_THAT(told_to_bob(list), AllOf(HasSubstr("stay"), Not(HasSubstr("oncology"))));
  const std::string scoring = daemons.submit("bob", predict_ward);
  tercet::v1::Question explain;
  explain.set_explain(scoring);
  EXPECT_THAT(told_to_bob(explain), Not(HasSubstr("oncology")));
  daemons.approve(scoring);
  daemons.must("bob", {"jobs", "follow", scoring});
  EXPECT_NEAR(daemons.json("bob", {"jobs", "fetch", scoring})["predictions"][1], 7, 1e-3);

  Session other = daemons.connect("bob");
  const std::string job = job_refused([&] { metadata(other); });
  EXPECT_THAT(daemons.run("lab", {"explain", job}).out,
              HasSubstr("Reveals to the client 'bob': the model's metadata"));
  daemons.approve(job);
  EXPECT_THAT(metadata(other), HasSubstr("oncology"));
  EXPECT_THAT(daemons.audited("lab", "read"), Contains(HasSubstr("metadata")));

  daemons.must("lab", {"clients", "remove", "bob"});
  daemons.must("lab",
               {"clients", "add", daemons.folder().path("bob/bob.card"), "--role", "operator"});
  EXPECT_THAT(told_to_bob(list), HasSubstr("oncology"));
}

TEST_F(Ownership, LoadingAModelGivesNoMetadataUnapproved) {
  const StateDict model{{"w", state("w", constant(1.0))}};
  Session author = daemons.connect();
  const auto save = [&] { author.save("m", {model}, {.metadata = {{"ward", "oncology"}}}); };
  daemons.approve(job_refused(save));
  save();
  Session other = daemons.connect("bob");
  daemons.approve(job_refused([&] { other.load("m", {model}); }));
  EXPECT_EQ(other.load("m", {model}).at("ward"), "oncology");
}

TEST_F(Ownership, AModelsPublicStatesAreNotTestedAgainstBoundsUnapproved) {
  const auto seen = [](double most) {
    return StateDict{{"seen", public_state("seen", constant(7.0), {0, most})}};
  };
  Session author = daemons.connect();
  const auto save = [&] { author.save("m", {seen(100)}); };
  daemons.approve(job_refused(save));
  save();
  EXPECT_THROW(daemons.connect("bob").load("m", {seen(50)}), PolicyError);
  daemons.connect().load("m", {seen(50)});
}

TEST_F(Ownership, OnlyItsAuthorReplacesAModel) {
  const std::string waiting = daemons.submit("bob", train_ward);
  const std::string first = finished("alice", train_ward);
  const char* cause = "'stay' belongs to 'alice'";
  ASSERT_THAT(daemons.run("bob", Words{"submit"} + train_ward), ends_with(1, cause));
  daemons.approve(waiting);
  EXPECT_THAT(daemons.run("bob", {"jobs", "follow", waiting}), ends_with(1, cause));
  const StateDict model{{"w", state("w", constant(1.0))}};
  Session session = daemons.connect("bob");
  EXPECT_THAT([&] { session.save("stay", {model}); }, fails_with<PolicyError>(cause));
  EXPECT_THAT([&] { session.submit(Job("job").save("stay", {model})); },
              fails_with<PolicyError>(cause));

  const auto version = [&] {
    return daemons.json("bob", {"datasets", "list"})["datasets"].back()["version"];
  };
  EXPECT_EQ(version(), first);
  const std::string second = finished("alice", train_ward);
  EXPECT_EQ(version(), second);
  daemons.must("alice", {"datasets", "remove", "stay"});
  finished("bob", train_ward);
}

TEST_F(Ownership, OfTwoJobsThatRaceForANameOneKeepsIt) {
  daemons.add("lab", "numbers", CountingJob::data);
  const Words clients{"alice", "bob"};
  Words jobs;
  for (const std::string& who : clients)
    jobs.push_back(daemons.connect(who).submit(CountingJob().job(20)));
  while_stopped([&] {
    for (const std::string& job : jobs) daemons.approve(job);
  });
  Words winners;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const Outcome outcome = daemons.run(clients[i], {"jobs", "follow", jobs[i]});
    if (outcome.status == 0) {
      winners.push_back(jobs[i]);
    } else {
      EXPECT_THAT(outcome, ends_with(1, "'counted' belongs to"));
    }
  }
  for (const std::string& party : party_names) {
    const std::string kept = daemons.json(party, {"datasets", "list"})["datasets"][0]["version"];
    EXPECT_THAT(winners, ElementsAre(kept));
  }
}

TEST_F(Ownership, AnotherKeyUnderARemovedNameInheritsNothing) {
  const std::string file = daemons.folder().write("own.csv", "v\n1\n");
  daemons.must("alice", {"share", file, "--name", "own"});
  const std::string trained = finished("alice", train_ward);
  const std::string scored = finished("alice", predict_ward, {"--runs", "9"});
  const std::string waiting = daemons.submit("alice", {"describe", "lab:wards"});
  make_namesake();
  while_stopped([&] {
    at_each_party({"clients", "remove", "alice"});
    admit("namesake/alice.card");
  });

  ASSERT_THAT(daemons.run("namesake", {"jobs", "fetch", scored}),
              ends_with(1, "another client's job"));
  EXPECT_EQ(daemons.json("namesake", {"jobs", "list"})["jobs"].size(), 0);
  EXPECT_THAT(daemons.state("lab", waiting), HasSubstr("cancelled"));
  EXPECT_THAT(daemons.run("namesake", predict_ward), ends_with(1, "has not approved"));
  for (const Words& command :
       {Words{"datasets", "remove", "stay"}, Words{"datasets", "remove", "alice:own"},
        Words{"share", file, "--name", "own"}, train_ward}) {
    EXPECT_THAT(daemons.run("namesake", command), ends_with(1, "'alice (removed"));
  }
  EXPECT_THROW(daemons.connect("namesake").find_checkpoint("stay"), PolicyError);
  EXPECT_THAT(
      daemons.json("namesake", {"datasets", "list"})["datasets"][0]["author"].get<std::string>(),
      HasSubstr("alice (removed"));
  EXPECT_THAT(
      daemons.run("lab", {"explain", daemons.submit("namesake", {"describe", "alice:own"})}).out,
      HasSubstr("'alice:own' belongs to 'alice (removed"));
  const auto fingerprint = [&](const std::string& who) {
    return load_client_config(daemons.config(who)).identity.certificate().fingerprint();
  };
  EXPECT_THAT(daemons.audited("lab", "removed"), ElementsAre(HasSubstr(fingerprint("alice"))));
  EXPECT_THAT(daemons.audited("lab", "admitted").back(), HasSubstr(fingerprint("namesake")));

  at_each_party({"clients", "remove", "bob"});
  at_each_party({"clients", "add", daemons.folder().path("bob/bob.card"), "--role", "operator"});
  daemons.must("bob", {"datasets", "remove", "alice:own"});

  // The operators undo it.
  at_each_party({"clients", "remove", "alice"});
  admit("alice/alice.card");
  EXPECT_EQ(daemons.json("alice", {"jobs", "fetch", trained})["rows"], 12);
  EXPECT_THAT(daemons.run("bob", {"datasets", "remove", "stay"}), ends_with(1, "only by 'alice'"));
  daemons.must("alice", {"datasets", "remove", "stay"});
}

TEST_F(Ownership, ASessionEndsWithTheKeyThatOpenedIt) {
  Session session = daemons.connect();
  session.share(1.0);
  make_namesake();
  daemons.must("lab", {"clients", "remove", "alice"});
  daemons.must("lab", {"clients", "add", daemons.folder().path("namesake/alice.card"), "--role",
                       "analyst", "--role", "owner"});
  EXPECT_THROW(session.share(2.0), PolicyError);
}

TEST_F(Ownership, ARenewedKeyAndNewRolesKeepEverything) {
  const std::string job = finished("alice", train_ward, {"--runs", "2"});
  const std::string folder = daemons.folder().path("alice");
  const std::string old =
      load_client_config(daemons.config("alice")).identity.certificate().fingerprint();
  while_stopped([&] {
    tercet({"keygen", folder, "--rotate"});
    admit("alice/alice.2.card");
    tercet({"keygen", folder, "--switch"});
    at_each_party({"clients", "remove", "alice", "--fingerprint", old});
  });
  at_each_party({"clients", "remove", "alice"});
  at_each_party({"audit"});
  at_each_party({"clients", "add", folder + "/alice.2.card", "--role", "analyst"});
  EXPECT_EQ(daemons.json("alice", {"jobs", "fetch", job})["rows"], 12);
  EXPECT_EQ(daemons.json("alice", train_ward)["rows"], 12);
}

// In the sample bob has a result, and had been removed.
TEST(OldStores, GiveTheResultsOfANameOnlyToWhoeverHasItAtTheUpgrade) {
  Daemons daemons({.start = false});
  for (const std::string& party : party_names) daemons.must(party, {"clients", "remove", "bob"});
  daemons.take_stores("store_v1_paired");
  for (const int party : {2, 1, 0}) daemons.start(party);
  daemons.await_ready();
  for (const std::string& party : party_names) {
    daemons.must(party,
                 {"clients", "add", daemons.folder().path("bob/bob.card"), "--role", "analyst"});
  }
  EXPECT_EQ(daemons.json("bob", {"jobs", "list"})["jobs"].size(), 0);
  EXPECT_EQ(daemons.json("alice", {"jobs", "list"})["jobs"].size(), 1);
  EXPECT_EQ(daemons.json("lab", {"jobs", "list"})["jobs"].size(), 2);
}

}  // namespace
}  // namespace mpc::testing
