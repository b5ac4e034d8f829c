// No value wraps silently: the guard, the wide rerun and the exact checks.

#include <cmath>
#include <limits>

#include "mpc/protocols/common/sketch.h"
#include "mpc/session/simulation.h"
#include "support/errors.h"
#include "support/streams.h"
#include "support/wiretap.h"
#include "tercet/tercet.h"

namespace mpc::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

constexpr std::int64_t largest = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t smallest = std::numeric_limits<std::int64_t>::min();
constexpr double ulp = 0x1p-16;

class Ranges : public ::testing::Test {
 protected:
  Tensor share(const Array& values, const Bounds& bounds = {}) {
    return session_.share(values, {.bounds = bounds, .fraction_bits = 16});
  }
  Tensor copies(std::size_t count, double value, const Bounds& bounds = {}) {
    return share(std::vector<double>(count, value), bounds);
  }
  Array open(const Tensor& value) { return session_.reveal(value); }
  auto opening(const Tensor& value) {
    return [this, value] { open(value); };
  }

  Wiretap wiretap_;
  Session session_ =
      simulate_with(simulated_engines({.seed = 1}), [this] { return wiretap_.network(); });
};

TEST_F(Ranges, ProductsThatWouldWrapAreRightWithOrWithoutBounds) {
  for (const Bounds& bounds : {Bounds(), Bounds(-2e6, 2e6), Bounds(-1e30, 1e30)}) {
    EXPECT_EQ(open(share(1231234.0, bounds) * share(1231235.0, bounds)).item(), 1515938393990);
    EXPECT_EQ(open(square(share(65536.0, bounds))).item(), 4294967296);
    EXPECT_EQ(open(dot(copies(1000, 65536, bounds), copies(1000, -65536, bounds))).item(),
              -4294967296000);
  }
}

TEST_F(Ranges, AValueTooLargeForItsTypeIsRefusedByTheFirstOpThatMakesIt) {
  const Tensor x = share(1e9);
  const Tensor cube = mul(mul(x, x, {.name = "square"}), x, {.name = "cube"});
  EXPECT_THAT(opening(cube), fails_with<RangeError>("mpc_elementwise_mul 'square'", "7.04e+13"));
  const Tensor large = share(5e13);
  EXPECT_THAT(opening(large + large), fails_with<RangeError>("mpc_elementwise_add"));
  EXPECT_THAT(opening(large * 3.7), fails_with<RangeError>("mpc_elementwise_mul"));
  EXPECT_THAT(opening(sum(copies(1000, 1e12))), fails_with<RangeError>("mpc_sum"));
  EXPECT_THAT(opening(share(largest) * 0.5), fails_with<RangeError>("mpc_elementwise_mul"));
  EXPECT_THAT(opening(state("fine", x, {.fraction_bits = 40})),
              fails_with<RangeError>("'fine'", "40 fraction bits"));
}

TEST_F(Ranges, WideDeclaredBoundsRefuseOnlyValuesThatReallyDoNotFit) {
  const Bounds bounds(0, 1e9);
  EXPECT_EQ(open(square(share(3.0, bounds))).item(), 9);
  EXPECT_THAT(opening(square(share(1e9, bounds))), fails_with<RangeError>("mpc_square"));
  EXPECT_EQ(session_.cost().reruns, 0);
}

TEST_F(Ranges, IntegersUseTheirWholeRangeAndNoMore) {
  const Tensor x = share(std::vector{largest - 1, smallest + 1});
  EXPECT_THAT(open(x + share(std::vector{1, -1})).integers(), ElementsAre(largest, smallest));
  EXPECT_THAT(open(-x).integers(), ElementsAre(1 - largest, largest));
  EXPECT_EQ(open(sum(concat({x, x, x}))).integers()[0], -3);
  EXPECT_EQ(open(share(-(1LL << 31)) * share(1LL << 32)).integers()[0], smallest);
  EXPECT_THAT(opening(x + 2), fails_with<RangeError>("64-bit integer"));
  EXPECT_THAT(opening(x - 2), fails_with<RangeError>("64-bit integer"));
  EXPECT_THAT(opening(-share(smallest)), fails_with<RangeError>("64-bit integer"));
  EXPECT_THAT(opening(share(1LL << 31) * share(1LL << 32)),
              fails_with<RangeError>("64-bit integer"));
  EXPECT_THAT(opening(square(share(1LL << 32))), fails_with<RangeError>("mpc_square"));
  const Tensor ends = share(std::vector(4, smallest));
  EXPECT_THAT(opening(dot(ends, ends)), fails_with<RangeError>("mpc_matmul"));  // 2^128.
}

TEST_F(Ranges, WrappingIntegersWrapAndAreNeverChecked) {
  const Tensor x = wrapping(share(std::vector{largest, std::int64_t{3}}));
  const Results results = session_.run(Program("p").reveal("y", (x + 1) * x));
  EXPECT_THAT(results.at("y").integers(), ElementsAre(smallest, 12));
  EXPECT_EQ(results.cost().rounds, 2);
  EXPECT_THAT(opening(x * 2.0), fails_with<RangeError>("7.04e+13"));
  EXPECT_THAT([&] { wrapping(share(1.0)); }, fails_with<InputError>("only integers"));
}

TEST_F(Ranges, APublicOperandCanAskForWrappingToo) {
  const Tensor x = share(1LL << 31, {0, 0x1p32});
  const Tensor y = x * x + wrapping(constant(1LL << 62));
  EXPECT_EQ(open(y).integers()[0], smallest);
  EXPECT_EQ(open(y < 0).item(), 1);
  EXPECT_EQ(open(relu(y)).item(), 0);
  EXPECT_EQ(open(share(largest) * wrapping(constant(2))).item(), -2);
}

TEST_F(Ranges, LongInnerProductsOfLargeFactorsAreNotRefused) {
  constexpr std::size_t length = 200000;
  std::vector<double> x(length, 1e4);
  std::vector<double> y(length, 0.5);
  x[0] = 1e9;
  y[1] = 1e7;
  y[2] = 1e9;
  x[2] = 0;
  const double expected = 5e8 + 1e11 + 5e3 * (length - 3);
  EXPECT_EQ(open(dot(share(x), share(y))).item(), expected);
  EXPECT_EQ(open(dot(share(x), constant(y))).item(), expected);

  std::vector<std::int64_t> timestamps(32, 1700000000000000000);
  timestamps[0] += 1 << 20;
  std::vector<double> weights(32, 0);
  weights[0] = 1;
  weights[1] = -1;
  EXPECT_EQ(open(dot(share(weights), constant(timestamps))).item(), 1 << 20);
}

TEST_F(Ranges, MeansOfManyLargeValuesAreGoodToOneUlp) {
  for (const Bounds& bounds : {Bounds(), Bounds(-1e13, 1e13)}) {
    EXPECT_EQ(open(mean(copies(30001, 1e12 + 0.25, bounds))).item(), 1e12 + 0.25);
  }
}

TEST_F(Ranges, VarianceOfManyRowsSumsInBlocks) {
  std::vector<double> values;
  values.reserve(9000000);
  for (int i = 0; i < 9000000; ++i) values.push_back(1 + i % 9);
  const Tensor x = share(values, {-100, 100});
  const Tensor variance = mean(square(x - mean(x)));
  const Results results = session_.run(Program("p").reveal("variance", variance));
  EXPECT_NEAR(results.at("variance").item(), 60.0 / 9, 2 * ulp);
  EXPECT_LT(results.cost().bytes, 20000);
}

TEST_F(Ranges, NoTruncationEverFails) {
  const Tensor x = copies(2000000, 100.5, {-128, 128});
  EXPECT_TRUE(std::ranges::all_of(open(x * x).reals(), [](double z) { return z == 10100.25; }));
}

TEST_F(Ranges, ProductsRoundWithoutBias) {
  std::vector<double> x;
  for (const u64 word : seeded_stream(1)->words<u64>(1000000))
    x.push_back(static_cast<double>(word >> 47) * ulp - 1);
  const std::vector<double> y(x.rbegin(), x.rend());
  const Array z = open(share(x, {-1, 1}) * share(y, {-1, 1}));
  double error = 0;
  for (std::size_t i = 0; i < x.size(); ++i) error += z.reals()[i] - x[i] * y[i];
  EXPECT_LT(std::abs(error) / 1e6, 0.01 * ulp);
}

TEST_F(Ranges, EachElementMeetsItsOwnPublicFactor) {
  const Tensor x = share(Array({1, 2}, {1e9, 0.5}));
  const Tensor factors = constant(std::vector{1e-3, 1e9});
  const Array each = open(x * factors);
  EXPECT_NEAR(each.reals()[0], 1e6, ulp);
  EXPECT_EQ(each.reals()[1], 5e8);
  EXPECT_NEAR(open(matmul(x, factors)).item(), 5.01e8, ulp);
  EXPECT_THAT(opening(x * constant(std::vector{1e9, 0.1})),
              fails_with<RangeError>("mpc_elementwise_mul"));
  EXPECT_THAT(opening(matmul(x, constant(std::vector{1e9, 0.1}))),
              fails_with<RangeError>("mpc_matmul"));
}

TEST_F(Ranges, ATrippedProgramIsRepeatedOnceAndKeepsItsWidePlan) {
  const Tensor x = input("x", {1000}, {.owner = 0, .fraction_bits = 16});
  const Tensor runs = state("runs", constant(0));
  const Program program = Program("p").update(runs, runs + 1).reveal("y", square(x));
  for (const auto& [value, reruns] : {std::pair{100.0, 0}, {65536.0, 1}, {65536.0, 0}}) {
    session_.feed(x, std::vector(1000, value));
    const Results results = session_.run(program);
    EXPECT_THAT(results.at("y").values(), Each(value * value));
    EXPECT_EQ(results.cost().reruns, reruns);
  }
  EXPECT_EQ(open(runs).item(), 3);
}

TEST_F(Ranges, OneLargeElementAmongManyTripsTheGuard) {
  std::vector<double> values(3 * sketch_block + 5, 1);
  for (const std::size_t position : {std::size_t{0}, sketch_block + 77, values.size() - 1}) {
    values[position] = 0x1p16;  // Its square is exactly 0 modulo 2^64.
    const Tensor x = share(values);
    EXPECT_EQ(open(dot(x, x)).item(), 0x1p32 + static_cast<double>(values.size() - 1));
    values[position] = 1;
  }
  EXPECT_EQ(session_.cost().reruns, 3);
  const Tensor x = share(values);
  open(dot(x, x));
  EXPECT_EQ(session_.cost().reruns, 3);
}

TEST_F(Ranges, AFailedRunOpensNothingButItsVerdictAndStoresNothing) {
  const Tensor x = input("x", {}, {.owner = 0, .fraction_bits = 16});
  const Tensor kept = state("kept", constant(7.0), {.fraction_bits = 16});
  const Tensor bystander = copies(100000, 1, {0, 1});
  const Program program =
      Program("p").update(kept, square(x)).reveal("early", bystander, {.to = {0}});
  open(kept);
  session_.feed(x, 1e9);
  wiretap_.clear();
  EXPECT_THAT([&] { session_.run(program); }, fails_with<RangeError>("mpc_square"));
  EXPECT_LT(wiretap_.bytes(), 8000);  // Opening the bystander takes 800,000.
  EXPECT_EQ(open(kept).item(), 7);

  session_.feed(x, 3.0);
  EXPECT_EQ(session_.run(program).cost().reruns, 0);
  EXPECT_EQ(open(kept).item(), 9);
}

TEST(Join, AllThreePartiesGetTheSameRangeErrorAndGoOn) {
  simulate_parties([](Session& session) {
    const Tensor x = session.owns(1) ? session.share(1e9, {.owner = 1, .fraction_bits = 16})
                                     : session.share({.owner = 1, .fraction_bits = 16});
    EXPECT_THAT([&] { session.reveal(square(x), {.to = {0}}); },
                fails_with<RangeError>("mpc_square"));
    EXPECT_EQ(session.reveal(x * (x / 1e6), {.to = {0, 1, 2}}).item(), 1e12);
  });
}

// The worst case for the guard is two elements of 2^63, which cancel whenever they share a bucket,
// whatever their signs. Four independent misses at 1 in 64 make 2^-24.
TEST(Sketch, EachOfItsFourPartsMissesAtMostOneTimeIn64AndIndependently) {
  const Replicated<u64> x{filled<u64>(2, u64{1} << 63), filled<u64>(2, 0)};
  const std::unique_ptr<RandomStream> coin = seeded_stream(1);
  constexpr int trials = 100000;
  std::array<std::array<int, 4>, 4> missed_by_both{};
  for (int trial = 0; trial < trials; ++trial) {
    const Buffer<u64> buckets = sketch(x, *coin).first;
    std::array<bool, 4> missed{};
    for (int i = 0; i < 4; ++i) missed[i] = std::ranges::count(buckets.slice(64 * i, 64), 0) == 64;
    for (int i = 0; i < 16; ++i)
      missed_by_both[i / 4][i % 4] += missed[i / 4] && missed[i % 4] ? 1 : 0;
  }
  for (int i = 0; i < 16; ++i) {
    const double expected = i / 4 == i % 4 ? trials / 64.0 : trials / 4096.0;
    EXPECT_NEAR(missed_by_both[i / 4][i % 4], expected, 4 * std::sqrt(expected));
  }
}

// With 8 fraction bits, 0.999 is held as 1.
TEST_F(Ranges, AStatesBoundsMustHoldACoarserValueOnceRounded) {
  const Bounds bounds{-0.999, 0.999};
  const Tensor x = input("x", {}, {.owner = 0, .bounds = bounds, .fraction_bits = 8});
  const Tensor fine = state("w", constant(0.0), {.fraction_bits = 16, .bounds = bounds});
  EXPECT_THAT([&] { Program("p").update(fine, x); },
              fails_with<InputError>("[-1, 1] once rounded"));
  const StateOptions finer{.fraction_bits = 16, .bounds = bounds};
  EXPECT_THAT([&] { state("w", x, finer); }, fails_with<InputError>("once rounded"));

  Session session = Session::simulate();
  session.feed(x, 0.999);
  EXPECT_EQ(session.reveal(relu(state("w", x, {.bounds = bounds}))).item(), 1);
}

}  // namespace
}  // namespace mpc::testing
