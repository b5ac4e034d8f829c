// What an approval lets an attached session do.
#include <nlohmann/json.hpp>
#include <numeric>

#include "daemon/counting_job.h"
#include "daemon/store/store.h"
#include "support/errors.h"

namespace mpc::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::SizeIs;

// Row i holds a salary of 1000 + 10 i.
class Sessions : public ::testing::Test {
 public:
  Sessions() {
    std::string text = "pay\n";
    for (int i = 0; i < 10; ++i) text += std::to_string(1000 + 10 * i) + "\n";
    daemons.add("lab", "salaries", text);
  }

  Session attached() const {
    Session session = daemons.connect();
    session.feed(pay, "lab:salaries");
    return session;
  }

  static Tensor row_numbers(const std::string& name) {
    return public_input(name, {4}, {.bounds = {0, 9}, .kind = Kind::integer});
  }

  double mean_of(Session& session, const Tensor& rows, const Ints& chosen) const {
    session.feed(rows, chosen);
    return session.reveal(mean(take(pay, rows))).item();
  }

  nlohmann::json approval() const { return daemons.json("lab", {"approvals"})["approvals"].back(); }

  Daemons daemons;
  Tensor pay = input("pay", {10}, {.owner = 1, .bounds = {0, 2000}});
};

TEST_F(Sessions, EachRunThatRevealsSpendsARunAndIsLogged) {
  Session session = attached();
  const auto total = [&] { return session.reveal(sum(pay)).item(); };
  daemons.approve(job_refused(total), {"--runs", "2"});
  for (const int left : {1, 0}) {
    EXPECT_EQ(total(), 10450);
    EXPECT_EQ(approval()["runs_left"], left);
  }
  EXPECT_THAT(total, fails_with<PolicyError>("spent", "--runs 3"));
  for (const std::string& party : party_names) {
    EXPECT_THAT(daemons.audited(party, "ran"),
                AllOf(SizeIs(2), ::testing::Each(HasSubstr("Reveals to the client 'alice'"))));
  }
}

TEST_F(Sessions, PublicInputsAreThoseThatWereApproved) {
  const Tensor rows = row_numbers("rows");
  Session session = attached();
  const std::string job = job_refused([&] { mean_of(session, rows, {0, 1, 2, 3}); });
  EXPECT_THAT(daemons.run("lab", {"explain", job}).out, HasSubstr("'rows' with [0, 1, 2, 3]"));
  daemons.approve(job, {"--runs", "50"});
  EXPECT_EQ(mean_of(session, rows, {0, 1, 2, 3}), 1015);
  for (const Ints& other : {Ints{7, 7, 7, 7}, Ints{4, 5, 6, 7}})
    EXPECT_THROW(mean_of(session, rows, other), PolicyError);
  EXPECT_EQ(mean_of(session, rows, {0, 1, 2, 3}), 1015);
  EXPECT_THAT(daemons.audited("lab", "ran").back(), HasSubstr("[0, 1, 2, 3]"));
}

TEST_F(Sessions, APublicInputIsBoundWhenItComesThroughAState) {
  const Tensor rows = row_numbers("rows");
  const Tensor kept = public_state("kept", constant(Ints{0, 0, 0, 0}), {0, 9});
  Session session = attached();
  const auto ask = [&](const Ints& chosen) {
    session.feed(rows, chosen);
    session.run(Program("keep").update(kept, rows));
    return session.reveal(mean(take(pay, kept))).item();
  };
  daemons.approve(job_refused([&] { ask({0, 1, 2, 3}); }), {"--runs", "50"});
  EXPECT_EQ(ask({0, 1, 2, 3}), 1015);
  EXPECT_THROW(ask({7, 7, 7, 7}), PolicyError);
}

TEST_F(Sessions, BatchesAreTheDaemonsOwnAndTheirStepsSpendNothing) {
  const Tensor total = state("total", constant(0.0));
  const auto two_passes = [&](Session& session, bool shuffle) {
    Batches batches = session.batches({pay}, 4, {.shuffle = shuffle});
    for (int pass = 0; pass < 2; ++pass) {
      for (const Batch& batch : batches)
        session.run(Program("step").update(total, total + sum(batch[0])));
    }
    return session.reveal(total).item();
  };
  // The full batches, the short one and the result each take a round of approvals.
  for (const char* runs : {"1", "1", "9"}) {
    Session session = attached();
    daemons.approve(job_refused([&] { two_passes(session, true); }), {"--runs", runs});
  }
  for (const bool shuffle : {true, false}) {
    Session session = attached();
    EXPECT_EQ(two_passes(session, shuffle), 2 * 10450);
  }
  EXPECT_EQ(approval()["runs_left"], 7);

  Session session = attached();
  Batches batches = session.batches({pay}, 4);
  const Batch& first = *batches.begin();
  const Program step = Program("step").update(total, total + sum(first[0]));
  session.run(step);
  for (const Ints& chosen : {Ints{7, 7, 7, 7}, Ints{1, 2, 3, 4}}) {
    session.feed(row_numbers("batch/rows#1"), chosen);
    if (first.rows.values() != Array(chosen).values()) {
      EXPECT_THROW(session.run(step), PolicyError);
    }
  }
  // Nor can the client go to a batch of its choice, directly or past others.
  Session skipping = attached();
  Batches in_order = skipping.batches({pay}, 4, {.shuffle = false});
  auto position = in_order.begin();
  const Program later = Program("step").update(total, total + sum((*position)[0]));
  ++position;
  EXPECT_THROW(skipping.run(later), PolicyError);
  skipping.feed(row_numbers("batch/rows#1"), Ints{0, 1, 2, 3});
  skipping.run(later);
  skipping.feed(row_numbers("batch/rows#1"), Ints{6, 7, 8, 9});
  EXPECT_THROW(skipping.run(later), PolicyError);
  EXPECT_THAT(daemons.run("lab", {"audit"}).out, ::testing::HasSubstr("with [0, 1, 2, 3]"));
}

TEST_F(Sessions, AndJobsStopWhenTheirApprovalExpires) {
  Session session = attached();
  const Tensor total = state("total", constant(0.0));
  const auto step = [&] { session.run(Program("step").update(total, total + sum(pay))); };
  daemons.approve(job_refused(step), {"--runs", "9", "--until", "2999-01-01"});
  step();
  daemons.add("lab", "numbers", CountingJob::data);
  const std::string job = session.submit(CountingJob().job(endless));
  daemons.approve(job, {"--until", "2999-01-01"});
  ASSERT_TRUE(daemons.reaches(job, "running"));

  // As if that day had passed.
  daemon::Store store(load_party_config(daemons.config("lab")));
  for (const auto& row : store.database.run("SELECT record FROM grants")) {
    auto grant = daemon::parsed<tercet::v1::Grant>(row[0]);
    grant.set_expires(daemon::now() - 1);
    store.database.run("UPDATE grants SET record = ? WHERE id = ?",
                       {daemon::Database::Blob{grant.SerializeAsString()}, grant.id()});
  }
  ASSERT_THAT(step, fails_with<PolicyError>("party 1 (lab)"));
  EXPECT_TRUE(daemons.reaches(job, "waiting for approval by party 1 (lab)"));
}

// Whether pay * factor fits says whether the pay is above a threshold of the client's choosing.
class Probing : public Sessions {
 public:
  void probe(Session& session, double value) const {
    session.feed(factor, value);
    session.run(Program("store").update(product, pay * factor));
  }

  Tensor factor = input("factor", {}, {.owner = 0});
  Tensor product = state("product", constant(std::vector(10, 0.0)));
};

TEST_F(Probing, AFailedRangeCheckEndsASessionsApproval) {
  Session session = attached();
  const std::string job = job_refused([&] { probe(session, 2); });
  daemons.approve(job, {"--runs", "50"});
  probe(session, 2);
  EXPECT_THAT([&] { probe(session, 1e15); }, fails_with<RangeError>("ends the approval"));
  EXPECT_THAT([&] { probe(session, 2); }, fails_with<PolicyError>("range check"));
  Session next = attached();
  EXPECT_THROW(probe(next, 2), PolicyError);
  for (const std::string& party : party_names)
    EXPECT_THAT(daemons.audited(party, "revoked"), ElementsAre(HasSubstr("range check")));
  daemons.approve(job);
  probe(next, 2);
}

TEST_F(Probing, ACheckThatPassesOnANewSecretOfTheClientSpendsARun) {
  Session session = attached();
  daemons.approve(job_refused([&] { probe(session, 1); }), {"--runs", "3"});
  for (const double value : {1, 2, 3}) probe(session, value);
  EXPECT_THROW(probe(session, 4), PolicyError);
}

TEST_F(Probing, AFailedRangeCheckEndsAJobsApproval) {
  Job job("large");
  job.feed(pay, "lab:salaries").run(Program("store").update(product, product * 1e6 + pay), 9);
  Session session = daemons.connect();
  const std::string first = session.submit(job);
  daemons.approve(first, {"--runs", "50"});
  EXPECT_THAT([&] { session.wait(first); }, fails_with<RangeError>("ends the approval"));
  ASSERT_TRUE(eventually([&] { return approval()["runs_left"] == 0; }));
  EXPECT_TRUE(daemons.reaches(session.submit(job), "range check"));
}

}  // namespace
}  // namespace mpc::testing
