// Cleartext sessions, and the check mode that holds a simulation against one.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "io/csv_file.h"
#include "support/errors.h"
#include "tercet/tercet.h"

namespace mpc::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::Pointwise;
using Reals = std::vector<double>;

Reals training_losses(Session session) {
  const CsvFile file("a,b,y\n1,0.5,2\n-1,2,0.25\n0.3,-0.7,1\n2,1,3\n");
  const Tensor x = input("x", {4, 2}, {.owner = 0, .fraction_bits = 16});
  const Tensor y = input("y", {4, 1}, {.owner = 1, .fraction_bits = 16});
  session.feed(x, File{.path = file.path(), .columns = {"a", "b"}});
  session.feed(y, File{.path = file.path(), .columns = {"y"}});
  const layers::Linear model(2, 1);
  const Tensor loss = mean(layers::square_error_cost(model(x), y));
  Program step("step");
  step.update(layers::Sgd(model.parameters(), {.rate = 0.1}).minimize(loss));
  step.reveal("loss", loss, {.to = {1}});
  Reals losses(20);
  for (double& value : losses) value = session.run(step).at("loss").item();
  return losses;
}

TEST(Cleartext, ComputesOnValuesAsFedAndSendsNothing) {
  Session session = Session::cleartext();
  const Tensor x = session.share(Reals{1e-9, 0.1}, {.fraction_bits = 16});
  EXPECT_THAT(session.reveal(x * x, {.to = {2}}).values(), ElementsAre(1e-9 * 1e-9, 0.1 * 0.1));
  const std::int64_t large = (std::int64_t{1} << 60) + 1;
  EXPECT_EQ(session.reveal(session.share(large, {.fraction_bits = 16}) + 2), Array(large + 2));
  EXPECT_EQ(session.cost().bytes, 0);
  EXPECT_EQ(session.cost().rounds, 0);
}

TEST(Cleartext, UpdatesStatesTogetherAndOnlyIfTheRunSucceeds) {
  Session session = Session::cleartext();
  const Tensor a = state("a", constant(1.5), {.fraction_bits = 16});
  const Tensor b = state("b", constant(std::int64_t{1} << 40));
  session.run(Program("p").update(a, b).update(b, b + 1));
  EXPECT_THROW(session.run(Program("p").update(a, a + 1).update(b, b * b)), RangeError);
  EXPECT_EQ(session.reveal(a), Array(0x1p40));
  EXPECT_EQ(session.reveal(b), Array((std::int64_t{1} << 40) + 1));
}

TEST(Cleartext, RefusesTheInputsThatASecureSessionRefuses) {
  Session session = Session::cleartext();
  const Tensor x = input("x", {2}, {.owner = 1, .bounds = {0, 1}, .fraction_bits = 16});
  EXPECT_THAT([&] { session.reveal(x); }, fails_with<InputError>("'x'", "party 1 has not fed"));
  EXPECT_THAT([&] { session.feed(x, Reals({0, 2})); }, fails_with<InputError>("its bounds"));
  EXPECT_THROW(session.feed(x, Reals({0, 1, 0})), ShapeError);
}

TEST(Cleartext, DrawsWhatASimulationOfTheSameSeedDraws) {
  const auto draws = [](Session session, bool trip_guard) {
    const Tensor x = session.share(1e6, {.fraction_bits = 16});
    if (trip_guard) session.reveal(x * x);
    const Tensor u = uniform({3}, {0, 1});
    return std::vector{session.reveal(u - uniform({3}, {0, 5})), session.reveal(u)};
  };
  const std::vector<Array> clear = draws(Session::cleartext({.seed = 7}), false);
  EXPECT_EQ(draws(Session::simulate({.seed = 7}), true), clear);
  EXPECT_EQ(draws(Session::simulate({.seed = 7, .check = true}), true), clear);
  EXPECT_NE(draws(Session::cleartext({.seed = 8}), false), clear);
  EXPECT_NE(draws(Session::cleartext(), false), draws(Session::cleartext(), false));
}

TEST(Cleartext, TrainsLikeASimulation) {
  const Reals clear = training_losses(Session::cleartext({.seed = 3}));
  EXPECT_LT(clear.back(), clear.front() / 10);
  for (const bool check : {false, true}) {
    EXPECT_THAT(training_losses(Session::simulate({.seed = 3, .check = check})),
                Pointwise(DoubleNear(1e-3), clear));
  }
}

TEST(CheckMode, NamesTheFirstOpThatStraysAndStoresNothing) {
  Session session = Session::simulate({.seed = 1, .check = true});
  const Tensor x = session.share(Array({2, 2}, Reals{0, 0, 3, 0}), {.fraction_bits = 16});
  const Tensor total = state("total", constant(1.0), {.fraction_bits = 16});
  const Tensor back = scale(scale(x, 1e-7), 1e7, {.name = "back"});
  EXPECT_THAT([&] { session.run(Program("p").update(total, total + sum(back) + 1)); },
              fails_with<RangeError>("mpc_scale 'back' (op 3 of program 'p')", "element [1, 0] is ",
                                     "but 3 in double precision"));
  EXPECT_EQ(session.reveal(total).item(), 1);
  session.run(Program("p").update(total, total + sum(x)));
  EXPECT_EQ(session.reveal(total).item(), 4);
}

TEST(CheckMode, NamesAnInputThatItsFractionBitsCannotHold) {
  const auto reveal = [](const SimulateOptions& options) {
    Session session = Session::simulate(options);
    const Tensor x = input("x", {}, {.owner = 0, .fraction_bits = 2});
    session.feed(x, 0.3);
    return session.reveal(x + x).item();
  };
  EXPECT_THAT([&] { reveal({.check = true}); },
              fails_with<RangeError>("mpc_input 'x'", "is 0.25, but 0.3"));
  EXPECT_EQ(reveal({.check = true, .absolute_tolerance = 0.11}), 0.5);
  EXPECT_EQ(reveal({.check = true, .relative_tolerance = 0.2}), 0.5);
  EXPECT_THROW(reveal({.check = true, .absolute_tolerance = -1}), InputError);
}

TEST(CheckMode, FollowsTheSecureSideOfATie) {
  Session session = Session::simulate({.check = true});
  // These round to 0 and 5000.
  const Tensor x = session.share(Reals{-1e-7, 5000 - 1e-7}, {.fraction_bits = 16});
  EXPECT_THAT(session.reveal(where(x < 0, x + 100, x)).values(), ElementsAre(0, 5000));
  EXPECT_THAT(session.reveal(x - floor(x)).values(), ElementsAre(0, 0));
  EXPECT_THAT(session.reveal(sign(x)).values(), ElementsAre(0, 1));
  EXPECT_EQ(session.reveal(argmax(session.share(Reals{1, 1 + 1e-7}, {.fraction_bits = 16}))),
            Array(0));
}

TEST(CheckMode, IsRefusedWhereEachCallerIsOneParty) {
  EXPECT_THAT([] { simulate_parties([](Session&) {}, {.check = true}); },
              fails_with<InputError>("Session::simulate"));
}

TEST(Profile, NamesTheSameOpsInTheClearAndUnderCheck) {
  for (const bool check : {false, true}) {
    Session session = check ? Session::simulate({.check = true}) : Session::cleartext();
    const Tensor x = session.share(2, {.bounds = {0, 2}});
    const Results results =
        session.run(Program("p").update(state("s", constant(0)), x * x), {.profile = true});
    const Profile profile = results.profile();
    ASSERT_EQ(profile.ops.size(), 3);
    EXPECT_EQ(profile.ops[2].name, "mpc_elementwise_mul");
    EXPECT_GT(profile.ops[2].cost.seconds, 0);
    EXPECT_EQ(profile.ops[2].cost.bytes, check ? 3 * 8 : 0);
  }
}

}  // namespace
}  // namespace mpc::testing
