// The real functions against long double arithmetic on the encoded arguments.

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <random>

#include "support/errors.h"
#include "support/ulp.h"
#include "tercet/tercet.h"

namespace mpc::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::Pointwise;
using Real = long double;
using Reals = std::vector<Real>;

// Zero stands for integers.
constexpr std::array precisions{0, 1, 8, 16, 20, 24, 29, 40};

Real largest(int bits) { return bits == 0 ? 0x1p63L - 1 : std::ldexp(0x1p62L - 0x1p42L, -bits); }
int result_bits(int bits) { return bits == 0 ? 16 : bits; }
bool fits(Real value, int bits) { return std::abs(value) <= largest(bits) * (1 - 5e-7L); }

struct Function {
  std::string name;
  std::function<Tensor(const Tensor&)> secure;
  std::function<Real(Real)> exact;
  int most_bits = 40;
};

Function power(const std::string& name, double p) {
  return {name, [p](const Tensor& x) { return pow(x, p); }, [p](Real x) { return std::pow(x, p); }};
}

std::vector<Function> functions() {
  using X = const Tensor&;
  return {
      {"exp", [](X x) { return exp(x); }, [](Real x) { return std::exp(x); }},
      {"log", [](X x) { return log(x); }, [](Real x) { return std::log(x); }, 20},
      {"reciprocal", [](X x) { return reciprocal(x); }, [](Real x) { return 1 / x; }},
      {"sqrt", [](X x) { return sqrt(x); }, [](Real x) { return std::sqrt(x); }},
      {"rsqrt", [](X x) { return rsqrt(x); }, [](Real x) { return 1 / std::sqrt(x); }},
      {"tiny_over", [](X x) { return -1e-7 / x; }, [](Real x) { return -1e-7 / x; }},
      {"huge_over", [](X x) { return 3e20 / x; }, [](Real x) { return 3e20 / x; }},
      {"sigmoid", [](X x) { return sigmoid(x); }, [](Real x) { return 1 / (1 + std::exp(-x)); },
       20},
      {"tanh", [](X x) { return tanh(x); }, [](Real x) { return std::tanh(x); }, 20},
      {"erf", [](X x) { return erf(x); }, [](Real x) { return std::erf(x); }, 20},
      {"gelu", [](X x) { return gelu(x); },
       [](Real x) { return x * std::erfc(-x / std::sqrt(2.0L)) / 2; }, 20},
      power("square", 2),
      power("cube", 3),
      power("power_32", 32),
      power("power_minus_31", -31),
      power("power_1_7", 1.7),
      power("power_minus_0_01", -0.01),
  };
}

void PrintTo(const Function& function, std::ostream* out) { *out << function.name; }

class Math : public ::testing::Test {
 protected:
  // The nearest number towards zero that both a secret and an Array can hold.
  static Real encoded(Real x, int bits) {
    x = std::clamp(x, -largest(bits), largest(bits));
    if (bits > 0) x = static_cast<double>(x);
    return std::ldexp(std::trunc(std::ldexp(x, bits)), -bits);
  }

  Real uniform() { return static_cast<Real>(random_()) * 0x1p-64L; }

  // Of both signs: log-uniform over all that can be held, dense near zero, around each power of
  // two, and at the ends.
  Reals arguments(int bits) {
    Reals sizes{0, largest(bits)};
    for (int i = 0; i < 250; ++i) sizes.push_back(std::exp2(63 * uniform() - bits));
    for (int i = 0; i < 200; ++i) sizes.push_back(uniform() * (i % 2 == 0 ? 2 : 45));
    for (int i = 0; i <= 64; ++i) sizes.push_back(i / 4.0);
    for (int i = 0; i < 63; ++i) {
      for (const int step : {-1, 0, 1})
        sizes.push_back(std::ldexp(std::exp2(Real(i)) + step, -bits));
    }
    Reals values;
    for (const Real size : sizes)
      values.insert(values.end(), {encoded(size, bits), encoded(-size, bits)});
    if (bits == 0) values.push_back(-0x1p63L);
    std::ranges::sort(values);
    return values;
  }

  Tensor share(const Reals& values, int bits, bool declared) {
    const auto [low, high] = std::ranges::minmax(values);
    const auto outwards = [](Real end, double way) {
      const auto near = static_cast<double>(end);
      return near == end ? near : std::nextafter(near, way * 1e300);
    };
    const Bounds bounds = declared ? Bounds(outwards(low, -1), outwards(high, 1)) : Bounds();
    if (bits == 0) {
      return session_.share(std::vector<std::int64_t>(values.begin(), values.end()),
                            {.bounds = bounds, .fraction_bits = 16});
    }
    return session_.share(std::vector<double>(values.begin(), values.end()),
                          {.bounds = bounds, .fraction_bits = bits});
  }

  Tensor share(const std::vector<double>& values) {
    return session_.share(values, {.fraction_bits = 16});
  }
  std::vector<double> open(const Tensor& x) { return session_.reveal(x).values(); }

  // Also holds the result to the interval that its type claims, and underflow to exactly zero.
  void expect_close(const Tensor& result, const Reals& expected, bool underflows = false) {
    const std::vector<double> got = open(result);
    const double unit = std::ldexp(1.0, -result.type().fraction_bits);
    const Bounds& bounds = result.type().bounds;
    ASSERT_EQ(got.size(), expected.size());
    for (std::size_t i = 0; i < got.size(); ++i) {
      const Real size = std::abs(expected[i]);
      ASSERT_NEAR(got[i], expected[i],
                  underflows && size < unit / 2 ? size : 3 * unit + 1e-6 * size)
          << result << ", element " << i;
      ASSERT_TRUE(bounds.low() - unit < got[i] && got[i] < bounds.high() + unit)
          << got[i] << " from " << result;
    }
  }

  void expect_refused(const Tensor& result, const char* op, const char* cause) {
    EXPECT_THAT([&] { open(result); }, fails_with<RangeError>(op, cause));
  }

  std::int64_t bytes_to_compute(const Tensor& result) {
    Program program("cost");
    program.reveal("result", result, {.to = {0}});
    return session_.run(program).cost().bytes;
  }

  Session session_ = Session::simulate({.seed = 1});
  std::mt19937_64 random_{7};
};

class EachFunction : public Math, public ::testing::WithParamInterface<Function> {
 protected:
  static int bits_out(int bits) { return std::min(result_bits(bits), GetParam().most_bits); }
  static bool allowed(Real x, int bits) { return fits(GetParam().exact(x), bits_out(bits)); }

  // The arguments in the domain, with the last one before each place where it ends.
  Reals domain(int bits) {
    const Reals all = arguments(bits);
    Reals kept;
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (i > 0 && allowed(all[i - 1], bits) != allowed(all[i], bits)) {
        Real inside = allowed(all[i], bits) ? all[i] : all[i - 1];
        Real outside = all[i] + all[i - 1] - inside;
        for (int step = 0; step < 64; ++step) {
          const Real middle = encoded((inside + outside) / 2, bits);
          (allowed(middle, bits) ? inside : outside) = middle;
        }
        kept.push_back(inside);
      }
      if (allowed(all[i], bits)) kept.push_back(all[i]);
    }
    return kept;
  }

  void check(const Reals& x, int bits, bool declared) {
    Reals expected(x.size());
    std::ranges::transform(x, expected.begin(), GetParam().exact);
    const Tensor result = GetParam().secure(share(x, bits, declared));
    ASSERT_EQ(result.type().fraction_bits, bits_out(bits));
    expect_close(result, expected, GetParam().most_bits == 40 && GetParam().name != "square");
  }
};

TEST_P(EachFunction, IsRightOverItsWholeDomain) {
  for (const int bits : precisions) {
    SCOPED_TRACE(bits);
    const Reals x = domain(bits);
    if (x.empty()) continue;
    for (const bool declared : {false, true}) ASSERT_NO_FATAL_FAILURE(check(x, bits, declared));
  }
}

TEST_P(EachFunction, IsRightWithinAnyDeclaredBounds) {
  for (const int bits : precisions) {
    SCOPED_TRACE(bits);
    const Reals x = domain(bits);
    for (int trial = 0; trial < 12 && !x.empty(); ++trial) {
      const std::size_t first = random_() % x.size();
      const std::size_t count = std::min<std::size_t>(x.size() - first, 1 << trial % 9);
      ASSERT_NO_FATAL_FAILURE(check({x.begin() + first, x.begin() + first + count}, bits, true));
    }
  }
}

TEST_P(EachFunction, RefusesWhatItCannotGetRight) {
  for (const int bits : {0, 16, 40}) {
    Reals outside = arguments(bits);
    std::erase_if(outside, [&](Real x) {
      return std::abs(GetParam().exact(x)) <= largest(bits_out(bits)) * (1 + 1e-6L);
    });
    for (std::size_t trial = 0; trial < 6 && !outside.empty(); ++trial) {
      const Real x = outside[trial * (outside.size() - 1) / 5];
      const Tensor result = GetParam().secure(share({x}, bits, trial % 2 == 1));
      EXPECT_THROW(open(result), RangeError) << x << " with " << bits << " fraction bits";
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Math, EachFunction, ::testing::ValuesIn(functions()),
                         [](const auto& each) { return each.param.name; });

TEST_F(Math, DivisionIsRightWhereverTheQuotientFits) {
  for (const int x_bits : {0, 1, 16, 40}) {
    for (const int y_bits : {0, 1, 16, 40}) {
      const Reals xs = arguments(x_bits);
      const Reals ys = arguments(y_bits);
      Reals x;
      Reals y;
      Reals quotients;
      for (const Real divisor : ys) {
        const Real dividend = random_() % 8 == 0 ? 0 : xs[random_() % xs.size()];
        if (!fits(dividend / divisor, result_bits(std::max(x_bits, y_bits)))) continue;
        x.push_back(dividend);
        y.push_back(divisor);
        quotients.push_back(dividend / divisor);
      }
      for (const bool declared : {false, true}) {
        const Tensor dividends = share(x, x_bits, declared);
        expect_close(dividends / share(y, y_bits, declared), quotients, true);
      }
    }
  }
}

TEST_F(Math, DivisionBroadcastsAndTakesPublicOperandsOnEitherSide) {
  const Tensor column = reshape(share({3, -0.5}), {2, 1});
  const Array numbers({3}, {1e-7, -4, 250});
  const Tensor fed = public_input("fed", {3}, {.bounds = {-1000, 1000}});
  session_.feed(fed, numbers);
  for (const Tensor& row : {constant(numbers), fed}) {
    expect_close(column / row, {3e7, -0.75, 0.012, -5e6, 0.125, -0.002});
    expect_close(row / column, {1e-7 / 3, -4 / 3.0, 250 / 3.0, -2e-7, 8, -500});
  }
  expect_close(column / share({2, -8, 0.25}), {1.5, -0.375, 12, -0.25, 0.0625, -2});
  EXPECT_THAT(open(0 / column), ElementsAre(0, 0));
  EXPECT_THAT(open(1 / constant(numbers)), ElementsAre(1e7, -0.25, 0.004));
}

TEST_F(Math, APublicDivisorIsNeverRounded) {
  const Tensor x = share({0x1p45, 3});
  const double exact = 0x1p45 / 3000;
  EXPECT_THAT(open(x / constant(Array({2}, {3000, -1e-9}))),
              ElementsAre(DoubleNear(exact, 2 * ulp), DoubleNear(-3e9, 2 * ulp)));
  EXPECT_NEAR(open(x / constant(3000))[0], exact, 2 * ulp);
}

TEST_F(Math, APublicOperandKeepsItsPrecisionHoweverWideItsBounds) {
  const Tensor fed = public_input("fed", {1}, {.bounds = {-1e13, 1e13}});
  session_.feed(fed, std::vector<double>{-1e-6});
  expect_close(share({1}) / fed, {-1e6});
  expect_close(fed / share({ulp}), {-0.065536});
  expect_close(fed / share({2}), {-5e-7});
  session_.feed(fed, std::vector<double>{0});
  expect_refused(share({1}) / fed, "mpc_divide", "divisor is zero");
  expect_close(fed / share({2}), {0});
}

TEST_F(Math, SoftmaxIsRightForAnyRow) {
  constexpr std::int64_t length = 7;
  for (const int bits : precisions) {
    const Reals centres = arguments(bits);
    for (const bool huge : {false, true}) {
      Reals x;
      Reals logs;
      for (int row = 0; row < 60; ++row) {
        const Real centre = huge ? centres[random_() % centres.size()] : 0;
        const Real spread = std::exp2(uniform() * 10 - 3);
        Reals gaps;
        for (int i = 0; i < length; ++i) {
          gaps.push_back(x.emplace_back(encoded(centre + spread * (uniform() - 0.5), bits)));
        }
        const Real greatest = std::ranges::max(gaps);
        Real total = 0;
        for (Real& gap : gaps) total += std::exp(gap -= greatest);
        for (const Real gap : gaps) logs.push_back(gap - std::log(total));
      }
      Reals shares;
      for (const Real log : logs) shares.push_back(std::exp(log));
      for (const bool declared : {false, true}) {
        const Tensor rows = reshape(share(x, bits, declared), {-1, length});
        expect_close(softmax(rows), shares, true);
        expect_close(transpose(log_softmax(transpose(rows), {.axis = 0})), logs);
      }
    }
  }
}

TEST_F(Math, SoftmaxTakesTheWidestGaps) {
  for (const int bits : precisions) {
    const Tensor x = share({-largest(bits), largest(bits), 0}, bits, false);
    expect_close(softmax(x), {0, 1, 0}, true);
  }
  expect_refused(log_softmax(share({-7e13, 7e13})), "mpc_log_softmax", "beyond");
}

TEST_F(Math, SoftmaxTakesARowWhoseTotalOutgrowsTheRing) {
  constexpr std::size_t length = 530'000;
  const Tensor logs = log_softmax(
      session_.share(std::vector<double>(length, 1), {.bounds = {1, 2}, .fraction_bits = 16}));
  EXPECT_NEAR(open(slice(logs, {.stop = 1}))[0], -std::log(length), 3 * ulp);
}

TEST_F(Math, ProbabilitiesNeverLeaveTheirRange) {
  Reals x;
  for (int i = 0; i < 8000; ++i) x.push_back(encoded((i % 2 == 0 ? 1 : -1) * (9 + i / 1e3), 16));
  for (const int bits : {16, 20}) {
    const Tensor secret = share(x, bits, true);
    for (const Tensor& p : {sigmoid(secret), softmax(reshape(secret, {-1, 2}))}) {
      const auto [least, most] = std::ranges::minmax(open(p));
      EXPECT_GE(least, 0);
      EXPECT_LE(most, 1);
    }
    EXPECT_LE(std::ranges::max(open(log_softmax(reshape(secret, {-1, 2})))), 0);
  }
}

TEST_F(Math, TheFirstPowersAreExact) {
  const Tensor x = share({0, -1.5, 1e6 + 0.25});
  EXPECT_THAT(open(pow(x, 0)), ElementsAre(1, 1, 1));
  EXPECT_THAT(open(pow(x, 1)), ElementsAre(0, -1.5, 1e6 + 0.25));
  EXPECT_THAT(open(pow(x, 2)), ElementsAre(0, 2.25, 1000000500000.0625));
}

TEST_F(Math, AReciprocalIsZeroFromWhereItUnderflows) {
  const Reals x{0x1p17, 0x1p17 + ulp, -0x1p17, 0x1p18, largest(16)};
  EXPECT_THAT(open(reciprocal(share(x, 16, false))), ::testing::Each(0));
}

TEST_F(Math, NoDomainIsNarrow) {
  EXPECT_NEAR(open(1 / share({666}))[0], 0.0015015, ulp);
  const double unlikely = open(sigmoid(share({-10})))[0];
  EXPECT_NEAR(unlikely, 0.0000454, 2 * ulp);
  EXPECT_GT(unlikely, 0);
  EXPECT_THAT(open(softmax(share({20000, -20000}))), ElementsAre(1, 0));
}

TEST_F(Math, OutsideTheDomainIsARangeError) {
  expect_refused(1 / share({2, 0}), "mpc_divide", "zero");
  expect_refused(share({0}) / share({0}), "mpc_divide", "zero");
  expect_refused(share({1}) / constant(0), "mpc_divide", "zero");
  expect_refused(share({1}) / constant(Array({2}, {1, 0})), "mpc_reciprocal", "zero");
  expect_refused(share({1e12}) / share({1e-3}), "mpc_divide", "beyond");
  expect_refused(reciprocal(share({0})), "mpc_reciprocal", "zero");
  expect_refused(log(share({-1}), {.name = "odds"}), "mpc_log 'odds'", "negative");
  expect_refused(log(share({0})), "mpc_log", "zero");
  expect_refused(sqrt(share({-1})), "mpc_sqrt", "negative");
  expect_refused(sqrt(constant(-1.0)), "mpc_sqrt", "negative");
  expect_refused(exp(share({100})), "mpc_exp", "beyond");
}

TEST_F(Math, BadArgumentsAreRefusedWhereTheOpIsBuilt) {
  EXPECT_THAT([] { exp(constant(1.0)); }, fails_with<InputError>("exp", "must be secret"));
  EXPECT_THAT([&] { pow(share({1}), 33); }, fails_with<InputError>("33", "32"));
  EXPECT_THROW(pow(share({1}), std::numeric_limits<double>::quiet_NaN()), InputError);
  EXPECT_THROW(softmax(share({1, 2}), {.axis = 1}), ShapeError);
}

TEST_F(Math, ACorrelationIsRight) {
  const auto centred = [&](const std::vector<double>& values) {
    const Tensor x = share(values);
    return x - mean(x);
  };
  const Tensor x = centred({1, 2, 3, 4, 5});
  const Tensor y = centred({2, 1, 4, 3, 5});
  EXPECT_NEAR(open(dot(x, y) / sqrt(dot(x, x) * dot(y, y)))[0], 0.8, 2 * ulp);
}

TEST_F(Math, BoundsSaveEveryNeedlessComparison) {
  const auto bits_each = [&](const std::function<Tensor(const Tensor&)>& function) {
    const auto bytes = [&](std::size_t count) {
      return bytes_to_compute(function(
          session_.share(std::vector<double>(count), {.bounds = {-3, 3}, .fraction_bits = 16})));
    };
    return (bytes(16) - bytes(8)) - 64;  // Less the opening.
  };
  EXPECT_EQ(bits_each([](const Tensor& x) { return exp(x); }), 256);
  // Thirteen harmonics, and a truncation by 39 bits.
  EXPECT_EQ(bits_each([](const Tensor& x) { return sigmoid(x); }), 13 * 128 + 192 + 2 * 39);
}

TEST_F(Math, GradientsHoldFarFromZero) {
  const auto slopes = [&](const std::vector<double>& at, const auto& function) {
    const Tensor x = share(at);
    return open(gradients(sum(function(x)), {x})[0]);
  };
  const auto are = [](const std::vector<double>& expected) {
    return Pointwise(DoubleNear(8 * ulp), expected);
  };
  using X = const Tensor&;
  const std::vector<double> far{-1e12, -20, 0, 20, 1e12};
  EXPECT_THAT(slopes(far, [](X x) { return sigmoid(x); }), are({0, 0, 0.25, 0, 0}));
  EXPECT_THAT(slopes(far, [](X x) { return tanh(x); }), are({0, 0, 1, 0, 0}));
  EXPECT_THAT(slopes(far, [](X x) { return erf(x); }), are({0, 0, 1.128379, 0, 0}));
  EXPECT_THAT(slopes(far, [](X x) { return gelu(x); }), are({0, 0, 0.5, 1, 1}));
  EXPECT_THAT(slopes({-1e12, 0}, [](X x) { return exp(x); }), are({0, 1}));
  EXPECT_THAT(slopes({0.125, 1e12}, [](X x) { return log(x); }), are({8, 0}));
  EXPECT_THAT(slopes({-0.5, 1e12}, [](X x) { return 1 / x; }), are({-4, 0}));
  EXPECT_THAT(slopes({-2, 0}, [](X x) { return pow(x, 3); }), are({12, 0}));
  EXPECT_THAT(slopes({1000, -1000}, [](X x) { return slice(log_softmax(x), {.start = 1}); }),
              are({-1, 1}));
}

}  // namespace
}  // namespace mpc::testing
