#include <gtest/gtest.h>

#include <csignal>
#include <fstream>
#include <future>
#include <limits>

#include "daemon/backup.h"
#include "daemon/crowd.h"
#include "daemon/server/client_service.h"
#include "daemon/store/store.h"
#include "support/errors.h"
#include "support/files.h"
#include "tercet/nn.h"

namespace mpc::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;

FederatedComputation summing(std::int64_t least, const std::string& name = "sums",
                             std::optional<Privacy> privacy = {}) {
  return {name, running_total(), {.min_contributors = least, .privacy = privacy}};
}

std::int64_t stored_uploads(const Daemons& daemons, const std::string& party) {
  return daemon::Store(load_party_config(daemons.config(party)))
      .database.number("SELECT count(*) FROM uploads");
}

TEST(Rounds, TwoApprovedRoundsGiveThirtyAndAReplayEntersNeitherTwice) {
  const Daemons daemons;
  Crowd crowd(daemons, 2);
  const FederatedComputation sums = summing(2);
  Session session = daemons.connect();
  const std::string asked = job_refused([&] { sums(session, {.target = 2}); });
  EXPECT_THAT(
      daemons.run("lab", {"explain", asked}).out,
      ::testing::AllOf(HasSubstr("unless 2 are valid"), HasSubstr("NO NOISE"),
                       HasSubstr("who took part"), HasSubstr("the client 'alice': 'total'")));
  daemons.approve(asked, {"--runs", "2"});

  auto first = std::async([&] { return sums(session, {.target = 2}); });
  const std::string round = crowd.await_rounds();
  const federated::Parts nine = crowd.parts(0, round, {9});
  EXPECT_EQ(crowd.send(round, nine), Receipt::stored);
  EXPECT_EQ(crowd.send(round, nine), Receipt::stored);
  ASSERT_TRUE(eventually([&] {
    return daemons.json("lab", {"jobs", "list"}).dump().find("1 contribution(s)") !=
           std::string::npos;
  }));
  EXPECT_EQ(crowd.send(0, round, {100}), Receipt::repeat);
  EXPECT_EQ(crowd.send(1, round, {6}), Receipt::stored);
  EXPECT_EQ(first.get().at("total"), Array(15));

  auto second = std::async([&] { return sums(session, {.target = 2}); });
  const std::string next = crowd.await_rounds();
  EXPECT_EQ(crowd.send(round, nine), Receipt::late);
  EXPECT_THAT([&] { crowd.send(next, nine); }, fails_with<PolicyError>("signed as 'c0'"));
  Contributor host(crowd.config(0));
  crowd.make_keys("stranger");
  const auto has = [](Receipt receipt, const std::string& problem) {
    return ::testing::FieldsAre(receipt, HasSubstr(problem));
  };
  EXPECT_THAT(
      host.contribute_for(host.check_in().at(0), {{crowd.config(0), holding({0, 3, 5, 1})},
                                                  {daemons.config("stranger"), holding({7})},
                                                  {crowd.config(1), holding({101})},
                                                  {crowd.config(1), holding({2, 4})}}),
      ::testing::ElementsAre(has(Receipt::stored, ""), has(Receipt::refused, "'stranger'"),
                             has(Receipt::refused, "[0, 100]"), has(Receipt::stored, "")));
  const Results results = second.get();
  EXPECT_EQ(results.at("total"), Array(30));
  EXPECT_EQ(results.at("contributors"), Array(2));
  for (const std::string& party : party_names) EXPECT_EQ(stored_uploads(daemons, party), 0);
  job_refused([&] { sums(session, {.target = 2}); });
}

TEST(Rounds, BadInconsistentAndPartialUploadsAreDroppedAndTheRestCount) {
  const Daemons daemons({.allow_all = true});
  Crowd crowd(daemons, 9);
  const Tensor id = contributor_input("id", {1}, {.bounds = {0, 2}, .kind = Kind::integer});
  const FederatedComputation votes("votes",
                                   Program("round")
                                       .reveal("votes", federated_sum(one_hot(id, 3)))
                                       .reveal("sum", federated_sum(id)),
                                   {.min_contributors = 3});
  Session session = daemons.connect();
  const std::string job = session.submit(votes.job({.target = 3}));
  const std::string round = crowd.await_rounds();

  constexpr std::int64_t two_to_63 = std::numeric_limits<std::int64_t>::min();
  crowd.send(0, round, {0, 1, 0, 3});
  crowd.send(1, round, {two_to_63, two_to_63, 1, 2});
  // Parts of two sharings, under their own signatures and then under one.
  crowd.send_only_to({0}, round, crowd.parts(2, round, {1, 0, 0, 1}));
  crowd.send_only_to({1, 2}, round, crowd.parts(2, round, {1, 0, 0, 1}));
  federated::Parts mixed = crowd.parts(3, round, {1, 0, 0, 1});
  mixed[1] = crowd.parts(3, round, {1, 0, 0, 1})[1];
  crowd.sign(mixed, 3, round);
  crowd.send(round, mixed);
  crowd.send_only_to({0, 1}, round, crowd.parts(4, round, {1, 0, 0, 1}));

  federated::Parts altered = crowd.parts(5, round, {1, 0, 0, 1});
  altered[2].set_words(std::string(32, 'x'));
  EXPECT_THAT([&] { crowd.send(round, altered); }, fails_with<InputError>("party 2's part"));
  federated::Parts posing = crowd.parts(5, round, {1, 0, 0, 1});
  for (tercet::v1::Contribution& part : posing) part.set_contributor("c8");
  EXPECT_THAT([&] { crowd.send(round, posing); }, fails_with<PolicyError>("signed as 'c8'"));

  // c6 was cut off once, and tries again.
  crowd.send_only_to({0, 2}, round, crowd.parts(6, round, {1, 0, 0, 1}));
  for (const int i : {6, 7, 8})
    EXPECT_EQ(crowd.send(i, round, {0, i == 6, i != 6, 2}), Receipt::stored);
  const Results results = session.wait(job);
  EXPECT_EQ(results.at("votes"), Array({1, 3}, Integers{0, 1, 2}));
  EXPECT_EQ(results.at("sum"), Array(Integers{6}));
  EXPECT_EQ(results.at("contributors"), Array(3));
  EXPECT_THAT(daemons.run("lab", {"audit"}).out,
              HasSubstr("3 valid contribution(s), and 3 invalid"));
}

TEST(Rounds, TheDeadlineEndsARoundAndOnePartysFloorHoldsForAll) {
  const Daemons daemons({.allow_all = true});
  Crowd crowd(daemons, 3);
  Session session = daemons.connect();
  const auto run_with_two = [&](std::int64_t least) {
    const std::string job = session.submit(summing(least).job({.deadline = 4s}));
    const std::string round = crowd.await_rounds();
    for (const int i : {0, 1}) EXPECT_EQ(crowd.send(i, round, {5}), Receipt::stored);
    Array total = session.wait(job).at("total");
    EXPECT_EQ(crowd.send(2, round, {5}), Receipt::late);
    return total;
  };
  EXPECT_THAT([&] { run_with_two(3); },
              fails_with<PolicyError>("2 valid", "needs 3", "nothing was released"));
  EXPECT_EQ(run_with_two(1), Array(10));
  crowd.set_rules("registry", "min_contributors = 4");
  EXPECT_THAT([&] { run_with_two(1); }, fails_with<PolicyError>("2 valid", "needs 4"));
}

TEST(Rounds, ByDefaultNoTotalOfFewerThanFiveIsReleased) {
  const Daemons daemons({.allow_all = true});
  Crowd crowd(daemons, 5, true);
  Session session = daemons.connect();
  const auto run_with = [&](int contributors, std::chrono::seconds deadline) {
    const std::string job = session.submit(summing(1).job({.deadline = deadline, .target = 1}));
    const std::string round = crowd.await_rounds();
    for (int i = 1; i < contributors; ++i) {
      Contributor contributor(crowd.config(i));
      EXPECT_EQ(contributor.contribute(contributor.check_in().at(0), holding({2})),
                Receipt::stored);
    }
    EXPECT_EQ(crowd.send(0, round, {73}), Receipt::stored);
    return session.wait(job).at("total");
  };
  EXPECT_THAT(
      [&] { run_with(1, 4s); },
      fails_with<PolicyError>("1 valid", "needs 5", "min_contributors in their party.toml"));
  EXPECT_EQ(run_with(5, 600s), Array(81));
  const FederatedComputation few("few", running_total(),
                                 {.min_contributors = 1, .max_contributors = 4});
  EXPECT_THAT([&] { few(session); }, fails_with<PolicyError>("fewer than 5", ".max_contributors"));
}

TEST(Rounds, AContributorStaysOutOfARoundBelowItsOwnFloorWhateverTheOperatorsAllow) {
  const Daemons daemons({.allow_all = true});
  Crowd crowd(daemons, 2, true);
  for (const std::string& party : party_names) crowd.set_rules(party, "min_contributors = 1");
  daemons.connect().submit(summing(4).job());
  crowd.await_rounds();
  EXPECT_THAT(daemons.run("c0", {"contribute", daemons.folder().write("a.csv", "value\n7\n")}),
              ends_with(2, "only 4 contributor(s)", "asks for 5"));
  Contributor contributor(crowd.config(0));
  const OpenTask task = contributor.check_in().at(0);
  EXPECT_THAT([&] { contributor.contribute(task, holding({7})); },
              fails_with<PolicyError>("asks for 5", "c0/client.toml"));
  std::ofstream(crowd.config(0), std::ios::app) << "min_contributors = 4\n";
  Contributor host(crowd.config(0));
  EXPECT_THAT(host.contribute_for(task, {{crowd.config(1), holding({7})}}).at(0),
              ::testing::FieldsAre(Receipt::refused, HasSubstr("asks for 5")));
  EXPECT_EQ(stored_uploads(daemons, "clinic"), 0);
  EXPECT_EQ(host.contribute(task, holding({7})), Receipt::stored);
}

TEST(Rounds, AnOperatorCannotLowerTheFloorThatAnOpenRoundHasPromised) {
  const Daemons daemons({.allow_all = true});
  Crowd crowd(daemons, 1, true);
  Session session = daemons.connect();
  const std::string job = session.submit(summing(1).job({.deadline = 4s}));
  const std::string round = crowd.await_rounds();
  for (const std::string& party : party_names) crowd.set_rules(party, "min_contributors = 1");
  EXPECT_EQ(crowd.send(0, round, {73}), Receipt::stored);
  EXPECT_THAT([&] { session.wait(job); }, fails_with<PolicyError>("1 valid", "needs 5"));
}

TEST(Rounds, WithNoiseAContributorWhoseDataDoesNotFitTakesPartAndIsTold) {
  const Daemons daemons({.allow_all = true});
  Crowd crowd(daemons, 2);
  Session session = daemons.connect();
  const std::string job = session.submit(summing(2, "sums", Privacy{1000, 0.1}).job({.target = 2}));
  crowd.await_rounds();
  const auto contribute = [&](const std::string& who, const std::string& text) {
    return daemons.run(who, {"contribute", daemons.folder().write(who + ".csv", text)}).out;
  };
  ASSERT_THAT(contribute("c0", "value\n999\n999\n999\n999\n999\n"),
              ::testing::AllOf(HasSubstr("clipped"), HasSubstr("only the first 4")));
  ASSERT_THAT(contribute("c1", "value\n2.5\n"), HasSubstr("neutral"));
  const Results results = session.wait(job);
  EXPECT_EQ(results.at("contributors"), Array(2));
  EXPECT_NEAR(results.at("total").item(), 400, 70);  // Six standard deviations.
}

TEST(Rounds, ASpentBudgetStopsTheNextRoundEvenAtAPartyThatForgotIt) {
  Daemons daemons({.allow_all = true});
  Crowd crowd(daemons, 1);
  crowd.set_rules("lab", "min_contributors = 1\nepsilon = 1.5\ndelta = 1e-6");
  const Backup unspent(daemons, 1);
  Session session = daemons.connect();
  const auto run = [&](const std::string& name) {
    const std::string job = session.submit(summing(1, name, Privacy{1, 1e-6}).job({.target = 1}));
    crowd.send(0, crowd.await_rounds(), {5});
    session.wait(job);
  };
  EXPECT_THAT([&] { session.submit(summing(1).job()); },
              fails_with<PolicyError>("party 1 (lab)", "needs noise"));
  // Two rounds of epsilon 1 come to 1.45, and three to 1.8.
  run("first");
  run("second");
  const auto spent = [&] {
    return daemons.json("lab", {"populations"}).at("populations").at(0).value("epsilon_spent", 0.0);
  };
  EXPECT_NEAR(spent(), 1.45, 0.01);
  const Job third = summing(1, "third", Privacy{1, 1e-6}).job();
  EXPECT_THAT([&] { session.submit(third); },
              fails_with<PolicyError>("budget of epsilon 1.5", "is spent"));

  unspent.restore();
  EXPECT_THAT([&] { session.wait(session.submit(third)); },
              fails_with<PolicyError>("budget of epsilon 1.5"));
  EXPECT_NEAR(spent(), 1.45, 0.01);
}

// Sends until it has an answer from all three, with a new sharing each time as a restarted device
// would. A try whose answer was lost may have closed the round, so only the total can judge a
// later one.
void insist(Crowd& crowd, int i, const std::string& round, std::int64_t value,
            const std::function<void()>& on_failure) {
  bool answer_lost = false;
  EXPECT_TRUE(eventually([&] {
    try {
      if (answer_lost) crowd.uplink().list();  // Tries are few, so it waits for all three.
      EXPECT_TRUE(crowd.send(i, round, {value}) != Receipt::late || answer_lost);
      return true;
    } catch (const PeerError&) {
      answer_lost = true;
      on_failure();
      return false;
    }
  }));
}

TEST(Rounds, KillingEachPartyInMidRoundLosesNothingAndCountsNothingTwice) {
  Daemons daemons({.allow_all = true});
  Crowd crowd(daemons, 9);
  Session session = daemons.connect();
  const std::string job = session.submit(summing(9).job({.target = 9}));
  const std::string round = crowd.await_rounds();
  for (int i = 0; i < 9; ++i) {
    bool down = i % 3 == 1;
    if (down) daemons.stop(i / 3, SIGKILL);
    insist(crowd, i, round, 1 << i, [&] {
      if (std::exchange(down, false)) daemons.start(i / 3);
    });
    if (i % 3 == 1) insist(crowd, i - 1, round, 0, [] {});
  }
  EXPECT_EQ(session.wait(job).at("total"), Array(511));
}

TEST(Rounds, ACrashAtAnyTransactionReleasesTheRoundOnceAndSpendsOnce) {
  Daemons daemons({.start = false});
  const std::string fault = daemons.folder().write("fault", "");
  const Words faulty{"LD_PRELOAD=" TERCET_FAULTS, "FAULT_FILE=" + fault,
                     "ASAN_OPTIONS=verify_asan_link_order=0"};
  for (const int party : {2, 1, 0}) daemons.start(party);
  daemons.await_ready();
  Crowd crowd(daemons, 2);
  // Noise this small never hides a contribution of 100.
  const FederatedComputation sums = summing(2, "sums", Privacy{1000, 0.1});
  Session session = daemons.connect();
  double total = 0;
  int rounds = 0;
  for (bool crashed = true; crashed; ++rounds) {
    const int party = rounds % 3;
    daemons.stop(party, SIGTERM);
    daemons.start(party, faulty);
    daemons.await_ready();
    const std::string job = session.submit(sums.job({.target = 2}));
    daemons.folder().write("fault", "after " + std::to_string(rounds + 1));
    daemons.approve(job);
    crashed = false;
    const auto revive = [&] {
      if (is_running(daemons.process(party).id())) return;
      crashed = true;
      daemons.stop(party, SIGKILL);
      daemons.start(party);
    };
    std::vector<tercet::v1::Task> tasks;
    ASSERT_TRUE(eventually([&] {
      revive();
      try {
        tasks = crowd.uplink().list();
      } catch (const PeerError&) {
        tasks.clear();
      }
      return !tasks.empty();
    }));
    for (const int i : {0, 1}) insist(crowd, i, tasks[0].round(), 400, revive);
    ASSERT_TRUE(eventually([&] {
      revive();
      return daemons.state(party_names.at(party), job).starts_with("done");
    }));
    daemons.stop(party, SIGKILL);
    daemons.folder().write("fault", "");
    daemons.start(party);
    const double now = session.wait(job).at("total").item();
    EXPECT_NEAR(now - std::exchange(total, now), 800, 100) << rounds;
  }
  EXPECT_GE(rounds, 8);
  for (const std::string& party : party_names)
    EXPECT_EQ(
        daemon::Store(load_party_config(daemons.config(party))).privacy.entries("default").size(),
        rounds);
}

TEST(Rounds, TheUploadsOfACancelledRoundAreErasedAndEnterNoOther) {
  const Daemons daemons({.allow_all = true});
  Crowd crowd(daemons, 2);
  Session session = daemons.connect();
  const std::string cancelled = session.submit(summing(1).job());
  EXPECT_EQ(crowd.send(0, crowd.await_rounds(), {5}), Receipt::stored);
  daemons.must("lab", {"jobs", "cancel", cancelled});
  for (const std::string& party : party_names)
    ASSERT_TRUE(eventually([&] { return stored_uploads(daemons, party) == 0; }));
  const std::string job = session.submit(summing(1).job({.target = 1}));
  crowd.send(1, crowd.await_rounds(), {2});
  EXPECT_EQ(session.wait(job).at("total"), Array(2));
}

TEST(Rounds, AContributorThatIsAssignedNothingKeepsNoCall) {
  const Daemons daemons;
  const Crowd crowd(daemons, 1);
  std::vector<Contributor> waiting;
  for (int i = 0; i < 2 * daemon::most_calls_of_a_contributor; ++i) {
    waiting.emplace_back(crowd.config(0));
    for (Contributor& each : waiting) EXPECT_TRUE(each.check_in().empty());
  }
}

TEST(Rounds, ALargeBroadcastReachesAContributorAndExplainListsItsDictionary) {
  const Daemons daemons({.allow_all = true});
  Crowd crowd(daemons, 1);
  const Tensor scores = state("scores", broadcast_to(constant(7), {200'000}));
  const Tensor ids = contributor_input("words", {1}, {.dictionary = Dictionary({"yes", "no"})});
  const FederatedComputation looking_up(
      "look_up",
      Program("round").reveal("sum", federated_sum(take(scores, ids), {.bounds = {0, 5}})),
      {.min_contributors = 1, .broadcast = {{"scores", scores}}});
  Session session = daemons.connect();
  const std::string job = session.submit(looking_up.job({.target = 1}));
  crowd.await_rounds();
  EXPECT_THAT(daemons.run("lab", {"explain", job, "--full"}).out,
              ::testing::AllOf(HasSubstr("1 = 'no'"), HasSubstr("eligibility weights")));
  Contributor contributor(crowd.config(0));
  contributor.contribute(contributor.check_in().at(0), {{"", std::vector<std::string>{"no"}}});
  EXPECT_EQ(session.wait(job).at("sum"), Array(Integers{5}));
}

TEST(Rounds, AStateIsTakenOnlyFromTheSameComputationAndOneRoundAtATime) {
  const Daemons daemons({.allow_all = true});
  Crowd crowd(daemons, 1);
  Session session = daemons.connect();
  const std::string job = session.submit(summing(1).job({.target = 1}));
  EXPECT_THAT([&] { session.submit(summing(1).job()); },
              fails_with<PolicyError>("open already", job));
  crowd.send(0, crowd.await_rounds(), {5});
  session.wait(job);
  EXPECT_EQ(daemons.json("alice", {"reveal", "federated.sums"}).at("outputs").at("total"), 5);

  const Tensor total = state("total", constant(77), {.bounds = {0, 1e12}});
  session.wait(session.submit(Job("plant").save("federated.sums", {{{"total", total}}})));
  EXPECT_THAT([&] { summing(1)(session); },
              fails_with<InputError>("'federated.sums'", "another computation"));
}

TEST(Rounds, CheckInFollowsTheWeightsAndTheOperatorsRules) {
  const Daemons daemons({.allow_all = true});
  Crowd crowd(daemons, 2);
  Session session = daemons.connect();
  const Tensor wide = contributor_input("wide", {1, 2}, {.bounds = {0, 1}});
  const FederatedComputation other("wide", Program("round").reveal("sum", federated_sum(wide)),
                                   {.min_contributors = 1});
  for (const FederatedComputation& each : {summing(1, "a"), summing(1, "b"), other})
    session.submit(each.job());
  crowd.await_rounds(3);

  Contributor contributor(crowd.config(1));
  EXPECT_EQ(contributor.check_in({.all = true}).size(), 3);
  EXPECT_TRUE(contributor.check_in({TaskEligibilityInfo()}).empty());
  const CheckInOptions weighted{create_task_eligibility_info(1, {"a", "b"}, {1, 4})};
  int of_a = 0;
  for (int i = 0; i < 500; ++i) of_a += contributor.check_in(weighted).at(0).name == "a" ? 1 : 0;
  EXPECT_NEAR(of_a, 100, 54);  // Six standard deviations.

  const ContributorData data = holding({1, 2, 3});
  const auto weights = [&] {
    std::map<std::string, float> found;
    const auto by_rows = [](const TaskFacts& facts) { return static_cast<float>(facts.rows); };
    for (const auto& [name, weight] :
         Contributor(crowd.config(1)).eligibility(data, by_rows).task_weights)
      found[name] = weight;
    return found;
  };
  EXPECT_EQ(weights(), (std::map<std::string, float>{{"a", 3}, {"b", 3}, {"wide", 0}}));
  contributor.contribute(contributor.check_in({create_task_eligibility_info(1, {"b"}, {1})}).at(0),
                         data);
  EXPECT_EQ(weights(), (std::map<std::string, float>{{"a", 3}, {"b", 0}, {"wide", 0}}));

  crowd.set_rules("registry", "require_eligibility = true");
  EXPECT_THAT([&] { contributor.check_in(); },
              fails_with<PolicyError>("party 2 (registry)", "TaskEligibilityInfo"));
  EXPECT_THAT([&] { Contributor(crowd.config(1), "phones").check_in(); },
              fails_with<PolicyError>("'phones'"));
  EXPECT_THAT([&] { Contributor(daemons.config("bob")).check_in(); },
              fails_with<PolicyError>("contributors add"));
  EXPECT_THAT(daemons.run("c1", {"datasets", "list"}), ends_with(1, "tercet clients add"));
  daemons.must("lab", {"contributors", "remove", "c1"});
  EXPECT_THAT([&] { contributor.check_in(weighted); }, fails_with<PolicyError>("party 1 (lab)"));
}

TEST(Rounds, AContributorSendsNothingIfOnePartyOffersAnotherComputation) {
  const Daemons daemons({.allow_all = true});
  Crowd crowd(daemons, 1);
  const std::string job = daemons.connect().submit(summing(1).job());
  crowd.await_rounds();
  daemon::Store store(load_party_config(daemons.config("lab")));
  tercet::v1::Offer offer = store.rounds.offer(job).value();
  offer.mutable_computation()->back() ^= 1;
  store.rounds.add(store.rounds.of_job(job).value(), offer, {});
  Contributor contributor(crowd.config(0));
  EXPECT_THAT([&] { contributor.contribute(contributor.check_in().at(0), holding({1})); },
              fails_with<PeerError>("party 1 (lab)", "another computation"));
  EXPECT_EQ(stored_uploads(daemons, "clinic"), 0);
}

TEST(Rounds, TheCommandsSubmitContributeAndFetch) {
  const Daemons daemons({.allow_all = true});
  Crowd crowd(daemons, 2);
  const DataFolder& folder = daemons.folder();
  const std::string good = folder.write("good.csv", "\xEF\xBB\xBFvalue\r\n0\r\n3\r\n5\r\n1\r\n");
  EXPECT_EQ(daemons.run("c0", {"contribute", good}).out, "No task is open.\n");
  EXPECT_THAT(daemons.run("c0", {"contribute", folder.path("absent.csv")}),
              ends_with(2, "absent.csv"));
  EXPECT_THAT(daemons.run("c0", {"contribute", good, "--task", "sums=nan"}),
              ends_with(2, "weight"));
  summing(2).job({.target = 2}).write(folder.path("sums.job"));
  const auto receipt = [&](const std::string& who, const Words& flags) {
    return daemons.json(who, Words{"contribute", "--wait", "100"} + flags)
        .at("contributions")
        .at(0)
        .at("receipt");
  };

  const std::string job = daemons.submit("alice", {folder.path("sums.job")});
  EXPECT_EQ(receipt("c0", {good}), "stored");
  EXPECT_THAT(daemons.run("c0", {"contribute", good}).out,
              HasSubstr("you have contributed to this round"));
  EXPECT_THAT(daemons.run("c1", {"contribute", good, "--task", "other"}).out,
              HasSubstr("no weight"));
  EXPECT_THAT(daemons.run("c1", {"contribute", folder.write("two.csv", "a,b\n1,2\n")}),
              ends_with(2, "1 column", "two.csv"));
  EXPECT_THAT(daemons.run("c1", {"contribute", folder.write("big.csv", "a\n2\n400\n")}),
              ends_with(2, "big.csv, row 2", "[0, 100]"));
  EXPECT_EQ(receipt("c1", {"values=" + folder.write("a=b.csv", "a\n2\n4\n")}), "stored");
  daemons.must("alice", {"jobs", "follow", job});
  EXPECT_EQ(daemons.json("alice", {"jobs", "fetch", job}).at("outputs"),
            (nlohmann::json{{"contributors", 2}, {"total", 15}}));

  daemons.submit("alice", {folder.path("sums.job")});
  crowd.await_rounds();
  EXPECT_THAT(daemons.run("c0", {"contribute", good, "--rest-hours", "1"}).out,
              HasSubstr("--rest-hours"));
  EXPECT_EQ(receipt("c0", {good}), "stored");

  std::string card = read_file(folder.path("c0/c0.card"));
  card.replace(card.find("\"c0\""), 4, "\"twin\"");
  EXPECT_THAT(daemons.run("lab", {"contributors", "add", crowd.make_keys("new"),
                                  folder.write("twin.card", card)}),
              ends_with(2, "already, as 'c0'"));
  EXPECT_EQ(daemons.json("lab", {"contributors", "list"}).at("contributors").size(), 2);
}

TEST(Rounds, AnOwnersDatasetIsStreamedAndItsFaultsStayWithItsOperator) {
  const Daemons daemons({.allow_all = true});
  std::string text = "id,value\n";
  for (int i = 1; i <= 100; ++i) text += std::to_string(1000 + i) + "," + std::to_string(i) + "\n";
  daemons.add("lab", "rows", text);
  daemons.add("registry", "rows", "value\n7\n");
  Session session = daemons.connect();
  const auto stream = [](Party owner, const std::string& name, const std::string& column) {
    return StreamedData{owner, {{"values", File{.path = name, .columns = {column}}}}};
  };
  const RoundOptions both{
      .streams = {stream(1, "lab:rows", "value"), stream(2, "registry:rows", "value")}};
  EXPECT_EQ(summing(1)(session, both).at("total"), Array(5057));
  EXPECT_EQ(summing(1)(session, both).at("total"), Array(2 * 5057));
  EXPECT_THAT([&] { summing(1, "b")(session, {.streams = {stream(0, "lab:rows", "value")}}); },
              fails_with<InputError>("not a file of party 0"));
  const StreamedData stated{1,
                            {{"values", File{.path = "lab:rows", .format = {.separator = ';'}}}}};
  EXPECT_THAT([&] { summing(1, "b")(session, {.streams = {stated}}); },
              fails_with<InputError>("as its owner registered it"));
  EXPECT_THAT([&] { summing(1, "c")(session, {.streams = {stream(1, "lab:rows", "id")}}); },
              ::testing::ThrowsMessage<InputError>(::testing::Not(HasSubstr("row 1"))));
  EXPECT_THAT(daemons.run("lab", {"jobs", "list"}).out, HasSubstr("row 1"));
}

}  // namespace
}  // namespace mpc::testing
