// Random tensors that a caller holds and uses again.
#include <gmock/gmock.h>

#include <numeric>
#include <set>

#include "mpc/graph/serialize.h"
#include "mpc/ops/builtin.h"
#include "mpc/session/simulation.h"
#include "support/errors.h"
#include "tercet/tercet.h"

namespace mpc::testing {
namespace {

using ::testing::UnorderedElementsAreArray;

std::vector<double> numbers_below(std::size_t count) {
  std::vector<double> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

void in_each_kind_of_session(const std::function<void(Session&)>& body) {
  for (const bool check : {false, true}) {
    Session session = Session::simulate({.seed = 1, .check = check});
    body(session);
  }
  Session clear = Session::cleartext({.seed = 1});
  body(clear);
  simulate_parties(body, {.seed = 1});
}

Tensor shared_numbers(Session& session, std::size_t count) {
  return session.share(numbers_below(session.owns(0) ? count : 0),
                       {.owner = 0, .fraction_bits = 16});
}

std::vector<double> seen_by_all(Session& session, const Tensor& x) {
  return session.reveal(x, {.to = {0, 1, 2}}).values();
}

TEST(Draws, TheTwoSidesOfAShuffledSplitNeverOverlap) {
  in_each_kind_of_session([](Session& session) {
    const Tensor x = shared_numbers(session, 40);
    const Tensor moved = shuffle(x);
    const Tensor training = slice(moved, {.stop = 30});
    const std::vector<double> trained = seen_by_all(session, training);
    std::vector<double> all = seen_by_all(session, slice(moved, {.start = 30}));
    all.insert(all.begin(), trained.begin(), trained.end());
    EXPECT_THAT(all, UnorderedElementsAreArray(numbers_below(40)));
    EXPECT_NE(all, numbers_below(40));
    EXPECT_NE(seen_by_all(session, shuffle(x)), all);

    // Steps that run beside a shuffle change which party deals it.
    Program program("p");
    for (int others = 0; others < 3; ++others) {
      program.reveal("other" + std::to_string(others), shuffle(x), {.to = {0}});
      const Program both = Program(program).reveal("training", training, {.to = {0, 1, 2}});
      EXPECT_EQ(session.run(both).at("training").values(), trained);
      EXPECT_EQ(session.run(both).at("training").values(), trained);
    }
    EXPECT_EQ(seen_by_all(session, state("kept", training)), trained);
  });
}

TEST(Draws, AShuffleKeepsItsOrderWhenItsRowsAreFedAgainAndWhenTheGuardTrips) {
  Session session = Session::simulate({.seed = 2});
  const Tensor x = input("x", {20}, {.owner = 0, .fraction_bits = 16});
  const Tensor moved = shuffle(x);
  session.feed(x, numbers_below(20));
  const Results large = session.run(Program("p").reveal("squares", square(moved * 1e4)));
  ASSERT_EQ(large.cost().reruns, 1);
  const std::vector<double> order = session.reveal(moved).values();
  std::vector<double> doubled = numbers_below(20);
  for (double& value : doubled) value *= 2;
  session.feed(x, doubled);
  const std::vector<double> again = session.reveal(moved).values();
  for (std::size_t i = 0; i < order.size(); ++i) {
    EXPECT_EQ(large.at("squares").reals()[i], 1e8 * order[i] * order[i]);
    EXPECT_EQ(again[i], 2 * order[i]);
  }
}

TEST(Draws, APartyThatResumesFromItsStatesHasTheSameOrder) {
  const Tensor ranks =
      apply(ops::random_ranks(), {}, {{"rows", std::int64_t{30}}, {"draw", std::int64_t{1}}});
  const auto graph = std::make_shared<const Graph>(Program("p").reveal("r", ranks, {.to = {0}}));
  std::array<std::map<std::string, Held>, 3> states;
  const auto run_from_states = [&] {
    std::array<std::unique_ptr<Transport>, 3> ends = memory_network();
    Array opened;
    on_three_threads([&](Party party) {
      Engine engine(party);
      for (const auto& [name, held] : states[party.number()]) engine.set_state(name, held);
      const RunReport report = engine.run(*ends[party.number()], {graph, {}});
      if (party == 0) opened = report.opened.at("r");
      states[party.number()] = engine.states();
    });
    return opened;
  };
  const Array first = run_from_states();
  EXPECT_EQ(run_from_states(), first);
  states = {};
  EXPECT_NE(run_from_states(), first);
}

TEST(Draws, AUniformHasOneValueWhereverItIsRevealedOrKept) {
  in_each_kind_of_session([](Session& session) {
    const Tensor x = shared_numbers(session, 40);
    const Tensor u = uniform({40}, {0, 1});
    const std::vector<double> training = seen_by_all(session, x * (u < 0.75));
    const std::vector<double> test = seen_by_all(session, state("test", x * (u >= 0.75)));
    const std::vector<double> drawn = seen_by_all(session, u);
    for (std::size_t i = 0; i < drawn.size(); ++i) {
      EXPECT_EQ(training[i], drawn[i] < 0.75 ? i : 0);
      EXPECT_EQ(test[i], drawn[i] < 0.75 ? 0 : i);
    }
    EXPECT_NE(seen_by_all(session, uniform({40}, {0, 1})), drawn);
  });
}

TEST(Draws, AStepDrawsItsOwnRowsEachTimeAndItsLossCanBeRevealed) {
  Session session = Session::simulate({.seed = 3});
  const Tensor x = shared_numbers(session, 1000);
  const Tensor rows = to_integer(uniform({4}, {0, 999.999}));
  const Tensor loss = sum(take(x, rows));
  const auto step = [](const Tensor& value) { return Program("step").reveal("loss", value); };
  const Program built_once = step(loss);
  std::set<double> losses{session.reveal(loss).item()};
  for (int i = 0; i < 3; ++i) {
    losses.insert(session.run(built_once).at("loss").item());
    losses.insert(session.run(Program("finish").reveal("last", loss)).at("last").item());
  }
  const Tensor other_rows = to_integer(uniform({4}, {0, 999.999}));
  for (int i = 0; i < 3; ++i) {
    losses.insert(session.run(step(sum(take(x, other_rows)))).at("loss").item());
  }
  EXPECT_EQ(losses.size(), 10);
}

TEST(Draws, ASplitThatEachStepWouldDrawAfreshIsRefusedAndThePublicStateWorks) {
  Session session = Session::simulate({.seed = 4});
  const Tensor x = shared_numbers(session, 40);
  const auto total_of = [&](const Tensor& u, bool test_first) {
    const Tensor trained =
        state("trained", constant(0.0), {.fraction_bits = 16, .anonymous = true});
    const auto test = [&] { return session.reveal(sum(x * (u >= 0.75))).item(); };
    if (test_first) test();
    session.run(Program("step").update(trained, sum(x * (u < 0.75))));
    return test() + session.reveal(trained).item();
  };
  for (const bool test_first : {false, true}) {
    EXPECT_THAT([&] { total_of(uniform({40}, {0, 1}), test_first); },
                fails_with<InputError>("uniform", "public_state", "uniform_each_run"));
  }
  EXPECT_EQ(total_of(public_state("split", uniform({40}, {0, 1}), {0, 1}), false), 780);
}

TEST(Draws, ASplitIsRefusedHoweverAlikeItsSidesBegin) {
  Session session = Session::simulate({.seed = 4});
  const Tensor x = shared_numbers(session, 40);
  const auto draw = [] { return uniform({40}, {0, 1}); };
  const auto sides_of = [](const Tensor& mixed) {
    return std::pair(slice(mixed, {.stop = 30}), slice(mixed, {.start = 30}));
  };
  const Tensor part = x * (draw() < 0.75);
  const Tensor u = draw();
  const auto evaluate = [&](const Tensor& rows) {
    session.run(Program("evaluate").reveal("total", sum(rows)));
  };
  for (const auto& sides :
       {sides_of(sort_by(x, {draw()})), sides_of(take(x, argsort({draw()}))),
        std::pair(part, x - part), std::pair(x * (u < 0.75), x * (u >= 0.75))}) {
    evaluate(sides.first);
    EXPECT_THAT([&] { evaluate(sides.second); }, fails_with<InputError>("uniform", "public_state"));
  }
}

TEST(Draws, ThoseForEachRunDifferAndAreWhatAStoredProgramHolds) {
  in_each_kind_of_session([](Session& session) {
    const Tensor x = shared_numbers(session, 40);
    for (const Tensor& drawn : {shuffle_each_run({x})[0], uniform_each_run({40}, {0, 1})}) {
      EXPECT_NE(seen_by_all(session, drawn), seen_by_all(session, drawn));
    }
  });
  Session session = Session::simulate({.seed = 5});
  const Tensor x = constant(numbers_below(40));
  const Program program = Program("p").reveal("x", shuffle(x)).reveal("u", uniform({9}, {0, 1}));
  const Program stored = parse_graph(serialize(Graph(program)), builtin_ops())->program();
  EXPECT_NE(session.run(stored).at("x"), session.run(stored).at("x"));
  EXPECT_NE(session.run(stored).at("u"), session.run(stored).at("u"));
}

TEST(Draws, PartiesThatOnceDifferedStillAgreeOnLaterDraws) {
  simulate_parties([](Session& session) {
    const Tensor x = shared_numbers(session, 10);
    EXPECT_THROW(seen_by_all(session, session.owns(0) ? shuffle(x) : x), PeerError);
    EXPECT_THAT(seen_by_all(session, shuffle(x)), UnorderedElementsAreArray(numbers_below(10)));
  });
}

}  // namespace
}  // namespace mpc::testing
