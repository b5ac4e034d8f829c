// Comparisons and what is built on them, against values worked out by hand.

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "mpc/core/axes.h"
#include "support/errors.h"
#include "support/sessions.h"
#include "support/ulp.h"
#include "tercet/tercet.h"

namespace mpc::testing {
namespace {

using Doubles = std::vector<double>;

constexpr std::int64_t lowest = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t highest = std::numeric_limits<std::int64_t>::max();
// The largest real with 16 fraction bits.
constexpr double top = 0x1p46 - 0x1p26;

static_assert(!std::is_constructible_v<bool, Tensor>, "if (tensor) must not compile");

struct Setting {
  bool declared;
  bool on_boundaries;
};

class Discrete : public ::testing::TestWithParam<Setting> {
 protected:
  // If bounds are declared, they are the tightest that doubles can state.
  Tensor secret(const Array& values, int fraction_bits = 16) {
    const auto [low, high] = std::ranges::minmax(values.values());
    const auto margin = [](double end) { return std::abs(end) < 0x1p53 ? 0 : 2048; };
    const Bounds tight(low - margin(low), high + margin(high));
    return session_.share(
        values, {.bounds = GetParam().declared ? tight : Bounds(), .fraction_bits = fraction_bits});
  }
  Tensor reals(const Doubles& values, int fraction_bits = 16) {
    return secret(values, fraction_bits);
  }
  Tensor integers(const Ints& values) { return secret(values); }

  Doubles real(const Tensor& value) { return session_.reveal(value).reals(); }
  Ints whole(const Tensor& value) { return session_.reveal(value).integers(); }
  // Bits as text, such as "0110".
  std::string bits(const Tensor& value) {
    EXPECT_EQ(value.type().kind, Kind::bit);
    std::string text;
    for (const std::int64_t bit : whole(value)) text += std::to_string(bit);
    return text;
  }
  // All six comparisons, which must agree with one of '<', '=' and '>' for each element.
  std::string order(const Tensor& x, const Tensor& y) {
    const std::string all = bits(concat({x < y, x <= y, x == y, x != y, x >= y, x > y}));
    const std::size_t count = all.size() / 6;
    std::string text;
    for (std::size_t i = 0; i < count; ++i) {
      std::string six;
      for (std::size_t j = i; j < all.size(); j += count) six += all[j];
      text += six == "110100" ? "<" : (six == "011010" ? "=" : (six == "000111" ? ">" : six));
    }
    return text;
  }
  Doubles slope(const Tensor& result, const Tensor& variable) {
    return real(gradients(sum(result), {variable})[0]);
  }

  Session session_ = simulation(7, GetParam().on_boundaries);
};

TEST_P(Discrete, IntegersCompareOverTheirWholeRange) {
  const Ints x{lowest, highest, lowest, highest, highest - 1, lowest + 1, -1, 0};
  const Ints y{highest, lowest, lowest, highest, highest, lowest, highest, lowest};
  EXPECT_EQ(order(integers(x), integers(y)), "<>==<><>");
  EXPECT_EQ(order(integers(x), constant(y)), "<>==<><>");
  EXPECT_EQ(order(constant(x), constant(y)), "<>==<><>");
  EXPECT_EQ(order(wrapping(integers(x)), integers(y)), "<>==<><>");
  EXPECT_EQ(order(integers({highest, highest - 1, 0}), constant(highest - 1)), ">=<");
  EXPECT_EQ(order(integers({lowest, lowest + 1, 0}), constant(lowest + 1)), "<=>");
}

TEST_P(Discrete, ComparingTwoValuesTakesOneBitMoreThanEitherHas) {
  for (const int width : {2, 8, 16, 17, 32, 33, 53, 63}) {
    const std::int64_t half = std::int64_t{1} << (width - 1);
    EXPECT_EQ(order(integers({-half, half - 1, -half}), integers({half - 1, -half, -half})), "<>=")
        << width;
  }
  EXPECT_EQ(order(reals({-top, top, top}), reals({top, -top, top})), "<>=");
}

TEST_P(Discrete, BoundsThatNoDoubleHoldsDoNotDecideASign) {
  EXPECT_EQ(whole(relu(integers({lowest, -5}) - (lowest + 1))), (Ints{0, highest - 5}));
  constexpr std::int64_t large = 1LL << 60;
  const Tensor x = session_.share(Ints{0, large}, {.bounds = {0, 0x1p60}});
  EXPECT_EQ(bits(x + 1 - large > 0), "01");
  EXPECT_EQ(bits(constant(large) + -1 - x < 0), "01");
}

TEST_P(Discrete, MixedKindsAndFractionBitsCompareExactly) {
  EXPECT_EQ(order(reals({1, 1, 1, 1e13, -1e13}, 8), reals({1 + 0x1p-40, 1, 1 - 0x1p-40, 0, 0}, 40)),
            "<=>><");
  EXPECT_EQ(order(integers({3, 3, 3, highest, lowest}), reals({3 + ulp, 3, 3 - ulp, top, -top})),
            "<=>><");
  EXPECT_EQ(order(reals({top, 2}), constant(Ints{highest, 2})), "<=");
  EXPECT_EQ(order(reals({0, 1, 1}) > 0, reals({ulp, 1, 0.5})), "<=>");
}

TEST_P(Discrete, APublicRealIsRoundedAsASharedOneWouldBe) {
  EXPECT_EQ(order(reals({0.1 - ulp, 0.1, 0.1 + ulp}), constant(0.1)), "<=>");
  EXPECT_EQ(order(constant(Doubles{0.1, -0.7, 0.11}), reals({0.1, -0.7, 0.1}, 8)), "==>");
  EXPECT_EQ(order(integers({2, 3}), constant(2.5)), "<>");
  EXPECT_EQ(order(integers({999999999999999999, 1000000000000000000}), constant(1e18)), "<=");
  EXPECT_EQ(order(integers({highest, lowest}), constant(0x1p63)), "<<");
  EXPECT_EQ(order(integers({highest, lowest}), constant(-0x1p63)), ">=");
  EXPECT_EQ(order(constant(-1e300), reals({-top, top})), "<<");
  EXPECT_EQ(bits(2 < reals({2, 2.5})) + bits(2 == reals({2, 2.5})), "0110");
}

TEST_P(Discrete, LogicFollowsItsTruthTables) {
  const Tensor x = to_bit(reals({0, 0, -ulp, top}));
  const Tensor y = to_bit(integers({0, lowest, 0, 1}));
  EXPECT_EQ(bits(x & y), "0001");
  EXPECT_EQ(bits(x | y), "0111");
  EXPECT_EQ(bits(x ^ y), "0110");
  EXPECT_EQ(bits(!x), "1100");
}

TEST_P(Discrete, WhereBroadcastsAndSelectsAnyValue) {
  const Tensor column = reshape(reals({-1, 1}), {2, 1}) > 0;
  EXPECT_EQ(real(where(column, reals({top, 2, 3}), -top)), (Doubles{-top, -top, -top, top, 2, 3}));
  EXPECT_EQ(whole(where(column, highest, lowest)), (Ints{lowest, highest}));
  EXPECT_EQ(real(where(constant(Ints{5, 0}) > 0, integers({7, 8}), 0.5)), (Doubles{7, 0.5}));
}

TEST_P(Discrete, SignsAreRightAtZeroAndAtTheEnds) {
  const Tensor x = reals({-top, -ulp, 0, ulp, top});
  EXPECT_EQ(real(relu(x)), (Doubles{0, 0, 0, ulp, top}));
  EXPECT_EQ(real(abs(x)), (Doubles{top, ulp, 0, ulp, top}));
  EXPECT_EQ(real(sign(x)), (Doubles{-1, -1, 0, 1, 1}));
  EXPECT_EQ(whole(relu(integers({lowest, highest}))), (Ints{0, highest}));
  EXPECT_EQ(whole(sign(integers({lowest, 0, highest}))), (Ints{-1, 0, 1}));
  EXPECT_EQ(whole(abs(integers({lowest + 1, highest, -3}))), (Ints{highest, highest, 3}));
  for (const Tensor& bad : {integers({lowest, 1}), integers({lowest, -1}), constant(lowest)}) {
    EXPECT_THAT([&] { whole(abs(bad)); }, fails_with<RangeError>("mpc_abs", "64-bit integer"));
  }
}

TEST_P(Discrete, MinimumMaximumAndClipSpanTheWholeRange) {
  const Tensor x = integers({lowest, highest, 4});
  const Tensor y = integers({highest, lowest, 4});
  EXPECT_EQ(whole(minimum(x, y)), (Ints{lowest, lowest, 4}));
  EXPECT_EQ(whole(maximum(x, y)), (Ints{highest, highest, 4}));
  EXPECT_EQ(whole(minimum(x, highest - 1)), (Ints{lowest, highest - 1, 4}));
  EXPECT_EQ(whole(clip(x, -5, 5)), (Ints{-5, 5, 4}));
  EXPECT_EQ(whole(clip(x, 9, 2)), (Ints{2, 2, 2}));
  EXPECT_EQ(real(maximum(reals({top, -top}), reals({-top, top}))), (Doubles{top, top}));
  EXPECT_EQ(real(minimum(reals({1, 2}, 8), reals({1 + 0x1p-30, 2 - 0x1p-30}, 30))),
            (Doubles{1, 2 - 0x1p-30}));
  EXPECT_EQ(real(clip(reals({-top, 0.5, top}), 0, 1e300)), (Doubles{0, 0.5, top}));
}

TEST_P(Discrete, ExtremaTakeTheFirstOfEqualElements) {
  const Tensor m = secret(Array({3, 5}, {1, 7, 7, 0, 7, 2, 2, 2, 2, 2, 0, 7, -1, -1, 9}));
  EXPECT_EQ(real(max(m, {.axes = {1}})), (Doubles{7, 2, 9}));
  EXPECT_EQ(real(min(m, {.axes = {0}})), (Doubles{0, 2, -1, -1, 2}));
  EXPECT_EQ(whole(argmax(m, {.axes = {-1}})), (Ints{1, 0, 4}));
  EXPECT_EQ(whole(argmax(m, {.axes = {0}})), (Ints{1, 0, 0, 1, 2}));
  EXPECT_EQ(whole(argmin(m)), Ints{12});
  EXPECT_EQ(whole(argmax(m, {.axes = {1, 0}})), Ints{14});
  EXPECT_EQ(min(m, {.axes = {1}, .keepdims = true}).shape(), (Shape{3, 1}));

  const Tensor ends = integers({highest - 1, lowest, highest, lowest, highest});
  EXPECT_EQ(whole(max(ends)), Ints{highest});
  EXPECT_EQ(whole(min(ends)), Ints{lowest});
  EXPECT_EQ(whole(argmax(ends)), Ints{2});
  EXPECT_EQ(whole(argmin(ends)), Ints{1});
}

TEST_P(Discrete, TheExtremeOfAnyNumberOfElementsMayBeAtAnyPlace) {
  for (const std::int64_t length : {3, 4, 10, 11, 23, 101}) {
    // Row i is greatest at place i, and least at the next two places, which tie.
    Doubles values(length * length);
    for (std::int64_t i = 0; i < length; ++i) {
      values[i * length + (i + 1) % length] = values[i * length + (i + 2) % length] = -top;
      values[i * length + i] = top - static_cast<double>(i);
    }
    const Tensor m = secret(Array({length, length}, values));
    const Doubles greatest = real(max(m, {.axes = {1}}));
    for (std::int64_t i = 0; i < length; ++i) EXPECT_EQ(greatest[i], values[i * length + i]);
    EXPECT_EQ(real(min(m, {.axes = {1}})), Doubles(length, -top)) << length;
  }
}

TEST_P(Discrete, APoolOfUnroundedProductsIsRightWhateverTheirSize) {
  // The larger sizes trip the guard, or are too wide for a narrow ring.
  for (const double size : {0x1p-14, 1.0, 1999.0, 2049.0, 0x1p30, 0x1p40}) {
    const Doubles pixels{1, -4, 2, 2, 4, 3, 2, -2, -4, -3, 0, -1, -4, -4, -1, 0};
    const Tensor x = secret(Array({1, 1, 4, 4}, pixels));
    const Tensor pooled = max_pool2d(conv2d(x, secret(Array({1, 1, 1, 1}, Doubles{size}))), 2);
    EXPECT_EQ(real(pooled), (Doubles{4 * size, 2 * size, -3 * size, 0}));
    EXPECT_EQ(slope(pooled, x),
              (Doubles{0, 0, size, 0, size, 0, 0, 0, 0, size, size, 0, 0, 0, 0, 0}));
  }
}

TEST_P(Discrete, RoundingIsExactAtHalvesAndBesideThem) {
  const Doubles values({-top, -2.5, -1.5, -1, -0.5 - ulp, -0.5, -ulp, 0, 0.5, 0.5 + ulp, 1.5 - ulp,
                        1.5, 2.5, 3, top - 0.5});
  // Each sharing rounds the rough quotient its own way.
  for (int trial = 0; trial < 8; ++trial) {
    const Tensor y = reals(values);
    EXPECT_EQ(real(floor(y)),
              (Doubles{-top, -3, -2, -1, -1, -1, -1, 0, 0, 0, 1, 1, 2, 3, top - 1}));
    EXPECT_EQ(real(ceil(y)), (Doubles{-top, -2, -1, -1, 0, 0, 0, 0, 1, 1, 2, 2, 3, 3, top}));
    EXPECT_EQ(real(round(y)), (Doubles{-top, -2, -2, -1, -1, 0, 0, 0, 0, 1, 1, 2, 2, 3, top}));
    EXPECT_EQ(whole(to_integer(y)),
              (Ints{-70368677068800, -2, -1, -1, 0, 0, 0, 0, 0, 0, 1, 1, 2, 3, 70368677068799}));
  }
  EXPECT_EQ(real(round(reals({-1.5, -0.5, 0.5, 1, 1.5}, 1))), (Doubles{-2, 0, 0, 1, 2}));
  EXPECT_EQ(real(floor(reals({-0x1p-40, 1 - 0x1p-40}, 40))), (Doubles{-1, 0}));
}

TEST_P(Discrete, CastsKeepTheValueOrFail) {
  EXPECT_EQ(real(to_real(integers({-3, 1LL << 45}))), (Doubles{-3, 0x1p45}));
  EXPECT_EQ(real(to_real(reals({ulp, -2}), {.fraction_bits = 32}) / 4), (Doubles{ulp / 4, -0.5}));
  EXPECT_EQ(real(to_real(reals({1.25, -3}), {.fraction_bits = 2})), (Doubles{1.25, -3}));
  EXPECT_EQ(to_real(reals({1}, 24)).type().fraction_bits, 24);
  EXPECT_EQ(whole(sum(to_integer(reals({1, -1, 2}) > 0))), Ints{2});
  for (const Tensor& bad : {to_real(integers({0, 1LL << 48})), to_real(integers({lowest, 0})),
                            to_real(reals({0, 0x1p24}), {.fraction_bits = 40})}) {
    EXPECT_THAT([&] { real(bad); }, fails_with<RangeError>("mpc_to_real"));
  }
  EXPECT_THAT([&] { whole(to_integer(constant(1e19))); }, fails_with<RangeError>("mpc_to_integer"));
}

TEST_P(Discrete, IntegerDivisionHasPythonsSigns) {
  const Tensor x = integers({7, -7, 6, -6, 0, highest, lowest});
  EXPECT_EQ(whole(floor_divide(x, 3)),
            (Ints{2, -3, 2, -2, 0, 3074457345618258602, -3074457345618258603}));
  EXPECT_EQ(whole(remainder(x, 3)), (Ints{1, 2, 0, 0, 0, 1, 1}));
  EXPECT_EQ(whole(floor_divide(x, -2)), (Ints{-4, 3, -3, 3, 0, lowest / 2, -(lowest / 2)}));
  EXPECT_EQ(whole(remainder(x, -2)), (Ints{-1, -1, 0, 0, 0, -1, 0}));
  constexpr std::int64_t big = 1LL << 53;
  EXPECT_EQ(whole(floor_divide(x, big)), (Ints{0, -1, 0, -1, 0, 1023, -1024}));
  EXPECT_EQ(whole(remainder(x, big - 1)), (Ints{7, big - 8, 6, big - 7, 0, 1023, big - 1025}));
  EXPECT_EQ(whole(remainder(x, -1)), Ints(7, 0));
  EXPECT_EQ(whole(floor_divide(integers({highest, lowest + 1}), -1)), (Ints{lowest + 1, highest}));
  EXPECT_THAT([&] { whole(floor_divide(x, -1)); }, fails_with<RangeError>("mpc_floor_divide"));
}

TEST_P(Discrete, GradientsAtKinksArePyTorchs) {
  const Tensor x = reals({-1, 0, 1, 2, 2});
  EXPECT_EQ(slope(relu(x), x), (Doubles{0, 0, 1, 1, 1}));
  EXPECT_EQ(slope(abs(x), x), (Doubles{-1, 0, 1, 1, 1}));
  EXPECT_EQ(slope(maximum(x, 1), x), (Doubles{0, 0, 0.5, 1, 1}));
  EXPECT_EQ(slope(minimum(1, x), x), (Doubles{1, 1, 0.5, 0, 0}));
  EXPECT_EQ(slope(clip(x, 0, 1), x), (Doubles{0, 1, 1, 0, 0}));
  EXPECT_EQ(slope(max(x), x), (Doubles{0, 0, 0, 1, 0}));
  EXPECT_EQ(slope(floor(x) + sign(x), x), Doubles(5, 0));
}

INSTANTIATE_TEST_SUITE_P(Shares, Discrete,
                         ::testing::Values(Setting{false, false}, Setting{true, false},
                                           Setting{false, true}, Setting{true, true}),
                         [](const auto& each) {
                           return std::string(each.param.declared ? "Declared" : "Undeclared") +
                                  (each.param.on_boundaries ? "OnBoundaries" : "");
                         });

TEST(DiscreteCost, BoundsSaveBytesAndExtremaTakeLogarithmicRounds) {
  Session session = Session::simulate({.seed = 1});
  const auto cost = [&](const Tensor& x) {
    return session.run(Program("cost").reveal("x", x)).cost();
  };
  const Ints zeros(1024);
  const Tensor small = session.share(zeros, {.bounds = {-3, 3}, .fraction_bits = 16});
  EXPECT_LT(cost(small < 1).bytes,
            cost(session.share(zeros, {.bounds = {-1e9, 1e9}, .fraction_bits = 16}) < 1).bytes);
  EXPECT_LE(cost(argmax(small)).rounds, 10 * cost(max(slice(small, {.stop = 2}))).rounds + 20);
}

TEST(DiscreteArguments, AreRefusedWhereTheNodeIsBuilt) {
  const Tensor x = input("x", {2, 3}, {.owner = 0, .fraction_bits = 16});
  const Tensor n = to_integer(x);
  const Tensor bit = x > 0;
  EXPECT_THAT([&] { return bit & n; }, fails_with<InputError>("logical_and", "'y'", "to_bit"));
  EXPECT_THAT([&] { where(x, 1, 0); }, fails_with<InputError>("where", "'condition'", "bits"));
  EXPECT_THAT([&] { return x < transpose(x); }, fails_with<ShapeError>("[2, 3]", "[3, 2]"));
  EXPECT_THAT([&] { max(slice(x, {.stop = 0})); }, fails_with<ShapeError>("max", "no elements"));
  EXPECT_THAT([&] { argmin(slice(x, {.stop = 0})); }, fails_with<ShapeError>("no elements"));
  EXPECT_THAT([&] { floor_divide(n, 0); }, fails_with<InputError>("divisor"));
  EXPECT_THAT([&] { remainder(n, (1LL << 53) + 1); }, fails_with<InputError>("2^53"));
  EXPECT_THAT([&] { remainder(x, 2); }, fails_with<InputError>("remainder", "to_integer"));
  EXPECT_THAT([&] { to_real(x, {.fraction_bits = 41}); }, fails_with<InputError>("1 to 40"));

  const auto refuses_bits = [](const char* layer, const char* argument) {
    return fails_with<InputError>(layer, argument, "holds bits");
  };
  EXPECT_THAT([&] { layers::mean(bit); }, refuses_bits("mean", "'x'"));
  EXPECT_THAT([&] { layers::square(bit); }, refuses_bits("square", "'x'"));
  EXPECT_THAT([&] { layers::sum(bit); }, refuses_bits("sum", "'x'"));
  EXPECT_THAT([&] { layers::sum({x, bit}); }, refuses_bits("sum", "'terms[1]'"));
  EXPECT_THAT([&] { layers::elementwise_sub(x, bit); }, refuses_bits("elementwise_sub", "'y'"));
  EXPECT_THAT([&] { layers::square_error_cost(x, bit); },
              refuses_bits("square_error_cost", "'label'"));
}

}  // namespace
}  // namespace mpc::testing
