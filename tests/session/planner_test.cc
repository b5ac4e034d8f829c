// What plans cost, measured on the wire, and that deferring truncation never changes a result.

#include <gtest/gtest.h>

#include "mpc/planner/plan_cache.h"
#include "mpc/protocols/semi_honest/semi_honest_suite.h"
#include "mpc/session/simulation.h"
#include "support/wiretap.h"
#include "tercet/tercet.h"

namespace mpc::testing {
namespace {

// Six messages of 72 bytes, and a round.
constexpr std::int64_t handshake_bytes = 432;

class Planner : public ::testing::Test {
 protected:
  Tensor bounded(const Shape& shape, double value = 1.5, double bound = 8) {
    return session_.share(Array(shape, std::vector<double>(shape.size(), value)),
                          {.bounds = {-bound, bound}, .fraction_bits = 16});
  }

  // Beyond the handshake. Values go to the caller, which costs the parties nothing.
  Cost cost_of(const std::vector<Tensor>& values) {
    Program program("cost");
    for (const Tensor& value : values)
      program.reveal(std::to_string(program.outputs().size()), value);
    wiretap_.clear();
    const Cost cost = session_.run(program).cost();
    EXPECT_EQ(cost.bytes, wiretap_.bytes());
    return {.bytes = cost.bytes - handshake_bytes, .rounds = cost.rounds - 1};
  }

  Wiretap wiretap_;
  Session session_ =
      simulate_with(simulated_engines({.seed = 1}), [this] { return wiretap_.network(); });
};

TEST_F(Planner, LinearOpsAreFree) {
  const Tensor x = bounded({4, 6});
  const Cost cost = cost_of({sum(concat({transpose(x) * 3, reshape(x, {6, 4}) - 0.1}))});
  EXPECT_EQ(cost.bytes, 0);
  EXPECT_EQ(cost.rounds, 0);
}

TEST_F(Planner, AHundredIndependentProductsTakeTheRoundsOfOne) {
  const Tensor x = bounded({8});
  std::vector<Tensor> products;
  products.reserve(100);
  for (int i = 0; i < 100; ++i) products.push_back(x * bounded({8}));
  const Cost one = cost_of({products[0]});
  const Cost hundred = cost_of(products);
  EXPECT_EQ(one.bytes, 8 * 28);
  EXPECT_EQ(one.rounds, 2);
  EXPECT_EQ(hundred.bytes, 100 * one.bytes);
  EXPECT_EQ(hundred.rounds, one.rounds);
}

TEST_F(Planner, ASumOfProductsIsTruncatedOnce) {
  const Tensor x = bounded({1000});
  const Tensor y = bounded({1000}, -2);
  EXPECT_EQ(cost_of({x * x + 2 * (x * y) - y * y + x + 1}).bytes, 1000 * 28);
  EXPECT_EQ(cost_of({sum(x * y)}).bytes, 28);
}

TEST_F(Planner, MeanSquaredErrorOfAMillionValuesCostsAFewHundredBytes) {
  const Tensor error = mean(square(bounded({1000000}) - bounded({1000000}, -2)));
  EXPECT_EQ(cost_of({error}).bytes, 48);
  EXPECT_EQ(session_.reveal(error).item(), 12.25);
}

TEST_F(Planner, AProductWithSeveralUsersIsTruncatedOnce) {
  const Tensor z = square(bounded({10, 10}));
  EXPECT_EQ(cost_of({z, transpose(z), z + 1}).bytes, 100 * 28);
}

TEST_F(Planner, ASumThatWouldWrapUntruncatedIsStillRight) {
  const Tensor x = bounded({1000}, 20000, 20000);
  EXPECT_EQ(session_.reveal(sum(square(x))).item(), 4e11);
  EXPECT_EQ(session_.reveal(square(x) + square(x) + square(x)).values()[0], 1.2e9);
  EXPECT_EQ(session_.reveal(square(x) * 1001).values()[0], 4.004e11);
  EXPECT_EQ(session_.reveal(dot(x, x)).item(), 4e11);
}

TEST_F(Planner, APublicNumberBesideAnUntruncatedProductIsRoundedOnce) {
  const Tensor numbers = constant(std::vector<double>(100, 0.4 * 0x1p-16));
  const Array joined = session_.reveal(concat({square(bounded({100}, 0)), numbers}));
  EXPECT_EQ(joined.values(), std::vector<double>(200, 0));
}

TEST_F(Planner, AStateKeepsItsOwnFractionBits) {
  const Tensor x = bounded({}, 1 + 0x1p-10);
  EXPECT_EQ(session_.reveal(state("fine", x, {.fraction_bits = 30})).item(), 1 + 0x1p-10);
  const double coarse = session_.reveal(state("coarse", square(x), {.fraction_bits = 2})).item();
  EXPECT_TRUE(coarse == 1 || coarse == 1.25);
}

TEST(PlanCache, PlansEqualProgramsOnceAndForgetsTheOldest) {
  const auto graph = [](int n) {
    return Graph(Program("p").reveal("y", input("x", {n}, {.owner = 0, .fraction_bits = 16}) * 2));
  };
  PlanCache cache(semi_honest_suite());
  const std::shared_ptr<const Plan> first = cache.plan_for(graph(0), Strategy::fast);
  EXPECT_EQ(cache.plan_for(graph(0), Strategy::fast), first);
  for (std::size_t i = 1; i <= PlanCache::capacity; ++i)
    EXPECT_NE(cache.plan_for(graph(static_cast<int>(i)), Strategy::fast), first);
  EXPECT_NE(cache.plan_for(graph(0), Strategy::fast), first);
}

}  // namespace
}  // namespace mpc::testing
