#include <gmock/gmock.h>

#include <map>
#include <numeric>
#include <optional>

#include "mpc/graph/serialize.h"
#include "mpc/ops/builtin.h"
#include "support/errors.h"
#include "support/sessions.h"
#include "tercet/tercet.h"

namespace mpc::testing {
namespace {

using ::testing::UnorderedElementsAreArray;

std::vector<double> row_numbers(std::size_t rows) {
  std::vector<double> numbers(rows);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

std::vector<Session> each_kind_of_session() {
  std::vector<Session> sessions;
  sessions.push_back(Session::simulate({.seed = 1}));
  sessions.push_back(Session::simulate({.seed = 1, .check = true}));
  sessions.push_back(Session::cleartext({.seed = 1}));
  return sessions;
}

TEST(Shuffle, MovesWholeRowsOfSeveralTensorsAlike) {
  for (Session& session : each_kind_of_session()) {
    for (const std::int64_t rows : {0, 1, 2, 40}) {
      const Tensor ids = session.share(row_numbers(rows), {.fraction_bits = 16});
      const std::vector<Tensor> moved =
          shuffle({ids, constant(Array({rows, 2}, row_numbers(2 * rows))), ids > 9});
      const Results results = session.run(
          Program("p").reveal("ids", moved[0]).reveal("table", moved[1]).reveal("bits", moved[2]));
      const std::vector<double> order = results.at("ids").values();
      ASSERT_THAT(order, UnorderedElementsAreArray(row_numbers(rows)));
      EXPECT_TRUE(rows < 40 || order != row_numbers(rows));
      for (std::int64_t i = 0; i < rows; ++i) {
        EXPECT_EQ(results.at("table").reals()[2 * i], 2 * order[i]);
        EXPECT_EQ(results.at("table").reals()[2 * i + 1], 2 * order[i] + 1);
        EXPECT_EQ(results.at("bits").integers()[i], order[i] > 9 ? 1 : 0);
      }
    }
  }
}

// Two shuffles of three rows have 36 outcomes. With 35 degrees of freedom, chi-squared passes 75
// once in 10,000 times.
TEST(Shuffle, IsUniformAndIndependentOfOtherCallsAndRuns) {
  for (const bool secure : {true, false}) {
    Session session = secure ? Session::simulate({.seed = 2}) : Session::cleartext({.seed = 2});
    const Tensor x = session.share(row_numbers(3), {.fraction_bits = 16});
    const Tensor redrawn = shuffle_each_run({x})[0];
    std::map<std::vector<double>, int> seen;
    for (int run = 0; run < 360; ++run)
      ++seen[session.reveal(concat({redrawn, shuffle(x)})).values()];
    ASSERT_EQ(seen.size(), 36);
    double chi_squared = 0;
    for (const auto& [order, times] : seen) chi_squared += (times - 10) * (times - 10) / 10.0;
    EXPECT_LT(chi_squared, 75);
  }
}

// A party knows two of the three pair keys, and the coin. Here those stay as they are, and only the
// stream of the key that it lacks changes.
TEST(Shuffle, DependsOnAKeyThatEachPartyLacks) {
  const auto order_with = [](std::optional<int> blind) {
    std::array<EngineOptions, 3> engines = simulated_engines({.seed = 3});
    for (int party = 0; party < 3; ++party) {
      // Each run opens the stream with the next party, that with the previous one, and the coin.
      engines[party].open_stream = [=, opened = 0](StreamKey key) mutable {
        const int which = opened++ % 3;
        if (which < 2 && blind == (party + 2 - which) % 3) key[0] = ~key[0];
        return aes_stream(key);
      };
    }
    Session session = simulate_with(std::move(engines));
    return session.reveal(shuffle(session.share(row_numbers(20), {.fraction_bits = 16}))).values();
  };
  const std::vector<double> usual = order_with(std::nullopt);
  ASSERT_EQ(order_with(std::nullopt), usual);
  for (int party = 0; party < 3; ++party) {
    EXPECT_THAT(order_with(party),
                ::testing::AllOf(::testing::Ne(usual), UnorderedElementsAreArray(usual)));
  }
}

TEST(Shuffle, PassesEachRowItsOwnGradient) {
  Session session = simulation(4, true);
  const Tensor x = session.share(row_numbers(9), {.fraction_bits = 16});
  const Tensor moved = shuffle(x);
  const Tensor slopes = gradients(sum(moved * constant(row_numbers(9))), {x})[0];
  const Results results = session.run(Program("p").reveal("moved", moved).reveal("slopes", slopes));
  for (int place = 0; place < 9; ++place) {
    const auto row = static_cast<std::size_t>(results.at("moved").reals()[place]);
    EXPECT_EQ(results.at("slopes").reals()[row], place);
  }
}

TEST(Shuffle, KeepsBatchesAligned) {
  Session session = Session::simulate({.seed = 5});
  const Tensor x = session.share(row_numbers(12), {.fraction_bits = 16});
  int batches = 0;
  for (const Batch& batch : session.batches(shuffle({x, x + 100}), 6)) {
    EXPECT_THAT(session.reveal(batch[1] - batch[0]).values(), ::testing::Each(100));
    ++batches;
  }
  EXPECT_EQ(batches, 2);
}

TEST(Shuffle, CostsWhatIsExplainedAndNoSort) {
  const Tensor x = input("x", {1000, 3}, {.owner = 0, .fraction_bits = 16});
  const Program program = Program("p").reveal("x", shuffle(x), {.to = {0}});
  const Explanation explanation = program.explain();
  Session session = Session::simulate({.seed = 6});
  session.feed(x, Array({1000, 3}, row_numbers(3000)));
  session.run(program);
  const Cost cost = session.run(program).cost();
  EXPECT_EQ(cost.bytes, explanation.fast.bytes);
  EXPECT_LE(cost.rounds, explanation.fast.rounds);
  // Revealing takes 8 bytes an element, and the handshake a few hundred in all.
  EXPECT_NEAR(cost.bytes, 1000 * 88 + 3000 * (32 + 8), 1000);
  EXPECT_EQ(parse_graph(serialize(Graph(program)), builtin_ops())->digest(),
            Graph(program).digest());
}

TEST(Shuffle, RefusesRowsThatDoNotLineUp) {
  const Tensor x = input("x", {3, 2}, {.owner = 0, .fraction_bits = 16});
  EXPECT_THAT([&] { shuffle({x, transpose(x)}); }, fails_with<ShapeError>("[3, 2]", "[2, 3]"));
  EXPECT_THAT([&] { shuffle(sum(x)); }, fails_with<ShapeError>("shuffle", "scalar"));
  EXPECT_THAT([&] { shuffle(std::vector<Tensor>()); }, fails_with<InputError>("empty"));
  EXPECT_THROW(apply(ops::random_ranks(), {}, {{"rows", std::int64_t{-1}}}), ShapeError);
}

}  // namespace
}  // namespace mpc::testing
