#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "mpc/planner/planner.h"
#include "mpc/planner/schedule.h"
#include "mpc/protocols/scheduler/chunks.h"
#include "mpc/protocols/semi_honest/semi_honest_suite.h"
#include "mpc/session/simulation.h"
#include "tercet/autograd.h"
#include "tercet/compare.h"
#include "tercet/math.h"
#include "tercet/nn.h"
#include "tercet/ops.h"

// What only tensors of several chunks meet: fused steps, pacing and threads.
namespace mpc {
namespace {

Array small_numbers(const Shape& shape, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  Ints numbers(shape.size());
  for (std::int64_t& number : numbers) number = static_cast<std::int64_t>(random() % 17) - 8;
  return {shape, numbers};
}

Tensor small_input(const std::string& name, const Shape& shape, Kind kind = Kind::integer) {
  return input(name, shape, {.owner = 0, .bounds = {-8, 8}, .kind = kind, .fraction_bits = 16});
}

std::size_t large_steps(const Program& program) {
  return std::ranges::count_if(
      make_plan(Graph(program), semi_honest_suite(), Strategy::fast).steps,
      [](const Step& step) { return !step.loads && step.result.size > chunk_elements; });
}

TEST(Fusion, ASumOfSquaresMakesNoLargeValue) {
  const Tensor x = small_input("x", {20'001});
  const Tensor y = small_input("y", {20'001});
  const Program program = Program("p").reveal("z", sum(square(x - y)));
  EXPECT_EQ(large_steps(program), 0);

  const Array left = small_numbers(x.shape(), 1);
  const Array right = small_numbers(y.shape(), 2);
  std::int64_t expected = 0;
  for (std::size_t i = 0; i < left.integers().size(); ++i) {
    const std::int64_t difference = left.integers()[i] - right.integers()[i];
    expected += difference * difference;
  }
  Session session = Session::simulate();
  session.feed(x, left);
  session.feed(y, right);
  EXPECT_EQ(session.run(program).at("z").integers()[0], expected);
}

// Each square takes 46 bits, so only about 2^16 fit in one sum.
TEST(Fusion, NorDoesOneWhoseTotalOutgrowsTheRing) {
  const Tensor x = input("x", {200'001}, {.owner = 0, .bounds = {-128, 128}, .fraction_bits = 16});
  const Program program = Program("p").reveal("z", sum(square(x)));
  EXPECT_EQ(large_steps(program), 0);

  std::vector<double> values(200'001, -128);
  values.back() = 0.5;
  Session session = Session::simulate();
  session.feed(x, values);
  EXPECT_NEAR(session.run(program).at("z").item(), 200'000.0 * 128 * 128 + 0.25, 1e-3);
}

TEST(Fusion, ViewsAndSharedValuesGiveWhatTheyDoInTheClear) {
  const Tensor x = small_input("x", {131, 133});
  const Tensor y = small_input("y", {133, 131});
  const Tensor row = small_input("row", {133});
  const Tensor shared = x - transpose(y) + row;
  const Tensor doubled = shared + shared;
  const Program program = Program("p")
                              .reveal("product", doubled * shared)
                              .reveal("rectified", relu(3 - transpose(x) * y))
                              .reveal("seen through a view", transpose(shared) + y)
                              .reveal("doubled", doubled);
  Session secure = Session::simulate();
  Session clear = Session::cleartext();
  for (Session* session : {&secure, &clear}) {
    std::uint64_t seed = 0;
    for (const Tensor& fed : {x, y, row}) session->feed(fed, small_numbers(fed.shape(), ++seed));
  }
  const Results actual = secure.run(program);
  const Results expected = clear.run(program);
  ASSERT_EQ(expected.names().size(), 4);
  for (const std::string& name : expected.names())
    EXPECT_TRUE(actual.at(name) == expected.at(name)) << name;
}

TEST(Fusion, ALongSumDoesNotHoldEveryTerm) {
  const Tensor x = small_input("x", {10'000});
  Tensor total = x;
  for (int i = 0; i < 40; ++i) total = total + cumsum(x + i);
  for (const Step& step :
       make_plan(Graph(Program("p").reveal("z", total)), semi_honest_suite(), Strategy::fast)
           .steps) {
    EXPECT_LE(step.inputs.size(), 6);
  }
}

TEST(Fusion, ALongChainIsCutIntoShortRuns) {
  const Tensor x = small_input("x", {10'000});
  Tensor total = x;
  for (int i = 0; i < 330; ++i) total = total + x;
  const Program program = Program("p").reveal("z", sum(total));
  EXPECT_THAT(large_steps(program), ::testing::AllOf(::testing::Ge(9), ::testing::Le(11)));

  Session session = Session::simulate();
  session.feed(x, Ints(10'000, 2));
  EXPECT_EQ(session.run(program).at("z").integers()[0], 331 * 2 * 10'000);
}

TEST(Fusion, ALongProgramDoesNotHoldAllItsConstants) {
  const auto memory_of = [](int depth) {
    Tensor x = small_input("x", {100'000}, Kind::real);
    for (int i = 0; i < depth; ++i) x = tanh(x) * 9 + 0.5;
    const Plan plan =
        make_plan(Graph(Program("p").reveal("z", x)), semi_honest_suite(), Strategy::fast);
    return peak_memory(plan, schedule_of(plan, {}, default_in_flight));
  };
  EXPECT_EQ(memory_of(30), memory_of(3));
}

// The short chain ends first by the clock, and is the longer in rounds.
TEST(Pacing, AddsNoRoundToWhatExplainSays) {
  const auto size = static_cast<std::int64_t>(5 * chunks_in(default_in_flight) * chunk_elements);
  const Tensor x = small_input("x", {size});
  const Tensor one = input("one", {1}, {.owner = 1, .bounds = {0, 1}, .kind = Kind::integer});
  const Tensor chain = one * one * one * one * one;
  const Program program =
      Program("p")
          .reveal("z", sum(relu(x)) * chain * chain * chain * chain, {.to = {0}})
          .reveal("y", slice(x * x, {.stop = 1}) * chain, {.to = {0}});
  Session session = Session::simulate();
  session.feed(x, small_numbers(x.shape(), 1));
  session.feed(one, Ints{1});
  session.run(program);
  const Cost cost = session.run(program).cost();
  EXPECT_EQ(cost.rounds, program.explain().fast.rounds);
  EXPECT_EQ(cost.bytes, program.explain().fast.bytes);
}

TEST(Pacing, StartsFewerChunksOfAProtocolThatSendsMore) {
  const Tensor x = small_input("x", {1 << 22});
  const auto burst_of = [](const Tensor& result) {
    const Plan plan =
        make_plan(Graph(Program("p").reveal("z", result)), semi_honest_suite(), Strategy::fast);
    std::int64_t burst = 0;
    for (const Schedule::Entry& entry : schedule_of(plan, {}, 4 << 20).steps) {
      burst = std::max(burst, entry.cost.burst);
    }
    return burst;
  };
  EXPECT_NEAR(burst_of(x * x), 4 << 20, 1 << 19);
  EXPECT_NEAR(burst_of(sigmoid(x * 0.9)), 4 << 20, 1 << 20);
}

TEST(Pacing, KeepsTheScratchOfAProtocolFromGrowingWithItsSize) {
  const auto beyond_values = [](std::int64_t size) {
    const Program program = Program("p").reveal("z", sum(relu(small_input("x", {size}))));
    return program.explain().fast.peak_memory - 2 * 16 * size;
  };
  EXPECT_LE(beyond_values(1 << 26), beyond_values(1 << 22) + (1 << 20));
}

// Rounding follows from the shares, so with one seed any change in them would show.
TEST(Threads, ChangeNoResult) {
  const Tensor images = small_input("images", {10, 4, 20, 20}, Kind::real);
  const Tensor filters = small_input("filters", {16, 4, 5, 5}, Kind::real);
  const Tensor maps = conv2d(images, filters / 7.0);
  const Tensor rows = reshape(maps, {128, 320}) / 999.0;
  Program program("p");
  program.reveal("maps", maps + maps - 1).reveal("product", matmul(rows, transpose(rows)));
  program.reveal("total", sum(rows * rows));
  const std::vector<Tensor> slopes = gradients(sum(square(maps / 999.0)), {images, filters});
  program.reveal("images", slopes[0]).reveal("filters", slopes[1]);

  const auto run_on = [&](int threads) {
    std::array<EngineOptions, 3> engines = simulated_engines({.seed = 1});
    for (EngineOptions& engine : engines) engine.threads = threads;
    Session session = simulate_with(std::move(engines));
    session.feed(images, small_numbers(images.shape(), 1));
    session.feed(filters, small_numbers(filters.shape(), 2));
    return session.run(program);
  };
  const Results alone = run_on(1);
  const Results together = run_on(3);
  ASSERT_EQ(alone.names().size(), 5);
  for (const std::string& name : alone.names())
    EXPECT_TRUE(together.at(name) == alone.at(name)) << name;
}

}  // namespace
}  // namespace mpc
