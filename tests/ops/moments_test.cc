#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "support/errors.h"
#include "support/sessions.h"
#include "tercet/tercet.h"

namespace mpc::testing {
namespace {

using Column = std::vector<double>;

// The textbook formulas, in extended precision.
long double plain_mean(const Column& x) {
  long double total = 0;
  for (const double each : x) total += each - x[0];
  return x[0] + total / x.size();
}

Column plain_deviations(Column x) {
  const double first = x[0];
  for (double& each : x) each -= first;
  const long double centre = plain_mean(x);
  for (double& each : x) each = static_cast<double>(each - centre);
  return x;
}

double plain_covariance(const Column& x, const Column& y, int ddof = 0) {
  const Column left = plain_deviations(x);
  const Column right = plain_deviations(y);
  long double total = 0;
  for (std::size_t i = 0; i < x.size(); ++i) total += static_cast<long double>(left[i]) * right[i];
  return static_cast<double>(total / (x.size() - ddof));
}

double plain_stddev(const Column& x, int ddof = 0) {
  return std::sqrt(plain_covariance(x, x, ddof));
}

// The documented bound.
double allowed(double size, int bits = 16) { return std::ldexp(3, -bits) + 1e-5 * size; }

Tensor share_bits(Session& session, const Shape& shape, const std::vector<std::int64_t>& bits) {
  return session.share(Array(shape, bits), {.kind = Kind::bit});
}

struct Spread {
  double centre;
  double width;
  int bits = 16;
};

// Two related columns whose values need no rounding, and the same with other values in between.
struct Draw {
  Draw(const Spread& spread, bool with_gaps, const Bounds& gaps) {
    std::mt19937_64 random(7);
    const auto near = [&](double t) {
      const double value = spread.centre + spread.width * t;
      return std::ldexp(std::round(std::ldexp(value, spread.bits)), -spread.bits);
    };
    const auto unit = [&] { return static_cast<double>(random() >> 11) * 0x1p-52 - 1; };
    for (int i = 0; i < 24; ++i) {
      present.push_back(with_gaps && i % 3 == 0 ? 0 : 1);
      const double t = unit();
      all_x.push_back(present[i] == 1 ? x.emplace_back(near(t))
                                      : (i % 2 == 0 ? gaps.low() : gaps.high()));
      all_y.push_back(present[i] == 1 ? y.emplace_back(near((unit() - t) / 2)) : gaps.low());
    }
  }

  Column x, y, all_x, all_y;
  std::vector<std::int64_t> present;
};

void expect_moments(const Spread& spread, bool declared, bool masked) {
  SCOPED_TRACE(::testing::Message()
               << spread.centre << " +- " << spread.width << ", bits " << spread.bits
               << ", declared " << declared << ", masked " << masked);
  const int bits = spread.bits;
  const double most = std::ldexp(0.99, 62 - bits);
  const Bounds bounds(spread.centre - 2 * spread.width, spread.centre + 2 * spread.width);
  const Draw draw(spread, masked, declared ? bounds : Bounds(-most, most));
  Session session = simulation(bits, declared == masked);
  const InputOptions options{.bounds = declared ? bounds : Bounds(), .fraction_bits = bits};
  const Tensor x = session.share(draw.all_x, options);
  const Tensor y = session.share(draw.all_y, options);
  std::optional<Tensor> mask;
  if (masked) mask = share_bits(session, x.shape(), draw.present);

  const double sx = plain_stddev(draw.x);
  const double sy = plain_stddev(draw.y);
  const double sxy = plain_covariance(draw.x, draw.y);
  const bool squares_fit = sx * sx < most;
  Program program("moments");
  program.reveal("stddev", stddev(x, {.where = mask}))
      .reveal("correlation", correlation(x, y, {.where = mask}))
      .reveal("standardize", standardize(x, {.where = mask}))
      .reveal("mean_normalize", mean_normalize(x, {.where = mask}));
  if (squares_fit) {
    program.reveal("var", var(x, {.where = mask}))
        .reveal("covariance", covariance(x, y, {.where = mask}));
  }
  const Results got = session.run(program);
  EXPECT_NEAR(got.at("stddev").item(), sx, allowed(sx, bits));
  EXPECT_NEAR(got.at("correlation").item(), sxy / sx / sy, allowed(1, bits));
  if (squares_fit) {
    EXPECT_NEAR(got.at("var").item(), sx * sx, allowed(sx * sx, bits));
    EXPECT_NEAR(got.at("covariance").item(), sxy, allowed(sx * sy, bits));
  }
  const Column deviations = plain_deviations(draw.x);
  const double range = std::ranges::max(draw.x) - std::ranges::min(draw.x);
  auto next = deviations.begin();
  for (std::size_t i = 0; i < draw.present.size(); ++i) {
    const double d = draw.present[i] == 1 ? *next++ : 0;
    EXPECT_NEAR(got.at("standardize").reals()[i], d / sx,
                allowed(std::max(1.0, std::abs(d / sx)), bits));
    EXPECT_NEAR(got.at("mean_normalize").reals()[i], d / range, allowed(1, bits));
  }
}

TEST(Moments, KeepTheirBoundAtAnyOffsetAndSpread) {
  for (const Spread& spread : {Spread{10000000.2, 0.1}, {0, 0.001}, {1e9, 1e6}, {0, 1e9}}) {
    for (const bool declared : {false, true}) {
      for (const bool masked : {false, true}) expect_moments(spread, declared, masked);
    }
  }
}

TEST(Moments, KeepTheirBoundAtTheEndsOfEachType) {
  bool declared = false;
  for (const Spread& spread : {Spread{-6e13, 1},
                               {1, 0x1p-15},
                               {0, 1e12},
                               {1, 1e-10, 40},
                               {0, 1e-4, 40},
                               {0, 1e6, 40},
                               {5, 1e3, 24},
                               {0, 1e8, 1}}) {
    expect_moments(spread, declared, true);
    declared = !declared;
  }
}

TEST(Moments, MatchKnownAnswers) {
  for (const bool check : {false, true}) {
    Session session = Session::simulate({.seed = 1, .check = check});
    std::vector<int> digits(900);
    for (int i = 0; i < 900; ++i) digits[i] = 1 + i % 9;
    EXPECT_NEAR(session.reveal(var(session.share(digits, {.fraction_bits = 16}))).item(), 6.666667,
                allowed(6.7));
    const Tensor x = session.share(Column{1, 2, 3, 4, 5}, {.fraction_bits = 16});
    const Tensor y = session.share(std::vector{2, 1, 4, 3, 5}, {.fraction_bits = 16});
    EXPECT_NEAR(session.reveal(correlation(x, y)).item(), 0.8, allowed(1));
    EXPECT_NEAR(session.reveal(covariance(x, y, {.ddof = 1})).item(), 2, allowed(2.5));
    EXPECT_NEAR(session.reveal(var(x, {.ddof = 3, .where = y > 1})).item(), 8.75, allowed(8.75));
  }
}

TEST(Moments, OfIntegersNeedNoRealToHoldThem) {
  Session session = Session::simulate({.seed = 1});
  const std::int64_t last = std::numeric_limits<std::int64_t>::max();
  const Tensor x = session.share(std::vector{last, last - 6, -last - 1}, {.fraction_bits = 16});
  const Tensor mask = share_bits(session, {3}, {1, 1, 0});
  EXPECT_NEAR(session.reveal(stddev(x, {.where = mask})).item(), 3, allowed(3));
}

// This is the least variance that a range allows.
TEST(Moments, KeepTheirBoundWithOneOutlier) {
  Column values(2000, 1e8);
  values[5] = 0;
  Session session = Session::simulate({.seed = 1});
  const Tensor x = session.share(values, {.bounds = {0, 1e8}, .fraction_bits = 16});
  const Results got = session.run(
      Program("p").reveal("var", var(x)).reveal("z", standardize(x, {.where = x >= 0})));
  EXPECT_NEAR(got.at("var").item(), 1e16 * 1999 / 4e6, allowed(5e12));
  EXPECT_NEAR(got.at("z").reals()[5], -std::sqrt(1999), allowed(44.7));
  EXPECT_NEAR(got.at("z").reals()[0], 1 / std::sqrt(1999), allowed(1));
}

TEST(Moments, FollowAxesAndGiveZerosForAConstantColumn) {
  for (const bool secure : {true, false}) {
    Session session = secure ? Session::simulate({.seed = 1}) : Session::cleartext();
    const Tensor x =
        session.share(Array({3, 2}, Column{1, 0.1, 3, 0.1, 8, 0.1}), {.fraction_bits = 16});
    const auto expect = [&](const Tensor& tensor, const Shape& shape, const Column& values) {
      const Array got = session.reveal(tensor);
      ASSERT_EQ(got.shape(), shape);
      for (std::size_t i = 0; i < values.size(); ++i) {
        EXPECT_NEAR(got.reals()[i], values[i], values[i] == 0 ? 0 : allowed(std::abs(values[i])));
      }
    };
    expect(var(x, {.axes = {0}, .ddof = 1}), {2}, {13, 0});
    expect(stddev(x, {.axes = {-1}, .keepdims = true}), {3, 1}, {0.45, 1.45, 3.95});
    const double s = std::sqrt(13);
    expect(standardize(x, {.axes = {0}, .ddof = 1}), {3, 2}, {-3 / s, 0, -1 / s, 0, 4 / s, 0});
    expect(mean_normalize(x, {.axes = {0}}), {3, 2}, {-3 / 7.0, 0, -1 / 7.0, 0, 4 / 7.0, 0});
    expect(covariance(x, {.ddof = 1}), {2, 2}, {13, 0, 0, 0});
    expect(var(slice(x, {.stop = 0}), {.axes = {1}}), {0}, {});
    EXPECT_THAT([&] { session.reveal(correlation(x)); }, fails_with<RangeError>("constant"));
  }
}

TEST(Moments, OfAMatrixUseTheRowsThatEachPairOfColumnsHas) {
  const Column table{1, 2e6, 0.5,     2, 1e6, 0.5009765625, 4, 7e6, 0.50390625,
                     3, 3e6, 0.40625, 9, 5e6, 0.501953125,  7, 4e6, 0.5};
  const std::vector<std::int64_t> by_row{1, 1, 1, 0, 1, 1};
  const std::vector<std::int64_t> by_element{1, 1, 1, 0, 1, 1, 1, 1, 1, 1, 1, 0, 1, 0, 1, 1, 1, 1};
  for (const std::vector<std::int64_t>& bits : {std::vector<std::int64_t>(), by_row, by_element}) {
    Session session = simulation(bits.size(), false);
    const Tensor x = session.share(Array({6, 3}, table), {.fraction_bits = 16});
    std::optional<Tensor> mask;
    if (!bits.empty()) mask = share_bits(session, bits == by_row ? Shape{6} : x.shape(), bits);
    const auto has = [&](int row, int column) {
      return bits.empty() || bits[bits == by_row ? row : 3 * row + column] == 1;
    };
    const Results got = session.run(Program("p")
                                        .reveal("c", covariance(x, {.ddof = 1, .where = mask}))
                                        .reveal("r", correlation(x, {.where = mask})));
    ASSERT_EQ(got.at("c").shape(), Shape({3, 3}));
    for (int pair = 0; pair < 9; ++pair) {
      Column left, right;
      for (int row = 0; row < 6; ++row) {
        if (!has(row, pair / 3) || !has(row, pair % 3)) continue;
        left.push_back(table[3 * row + pair / 3]);
        right.push_back(table[3 * row + pair % 3]);
      }
      const double size = plain_stddev(left, 1) * plain_stddev(right, 1);
      const double expected = plain_covariance(left, right, 1);
      EXPECT_NEAR(got.at("c").reals()[pair], expected, allowed(size)) << pair;
      EXPECT_NEAR(got.at("r").reals()[pair], expected / size, allowed(1)) << pair;
    }
  }
}

TEST(Moments, HaveGradients) {
  Session session = Session::simulate({.seed = 1});
  const Column values{1, 3, 8, 4, 100};
  const Tensor x = session.share(values, {.fraction_bits = 16});
  const Tensor mask = x < 50;
  const auto slopes = [&](const Tensor& y) {
    return session.reveal(gradients(y, {x})[0]).values();
  };
  const auto near = [](const Column& expected) {
    return ::testing::Pointwise(::testing::DoubleNear(1e-3), expected);
  };
  // The mean is 4 and the variance 6.5. The slopes are 2 (x - mean) / n, and those over 2 stddev.
  EXPECT_THAT(slopes(var(x, {.where = mask})), near({-1.5, -0.5, 2, 0, 0}));
  EXPECT_THAT(slopes(stddev(x, {.where = mask})), near({-0.29417, -0.09806, 0.39223, 0, 0}));
  // That of z[0] is ([i = 0] - 1 / n - z[0] z[i] / n) / stddev.
  EXPECT_THAT(slopes(sum(slice(standardize(x, {.where = mask}), {.stop = 1}))),
              near({0.15840, -0.14332, 0.08297, -0.09806, 0}));
  EXPECT_THAT(slopes(mean(x, {.where = mask})), near({0.25, 0.25, 0.25, 0.25, 0}));
}

TEST(Moments, RefuseWhatHasNoAnswerOrDoesNotFit) {
  Session session = Session::simulate({.seed = 1});
  const Tensor x = session.share(Column{-1e9, 0, 1e9}, {.fraction_bits = 16});
  const auto run = [&](const Tensor& y) { return [&session, y] { session.reveal(y); }; };
  EXPECT_THAT(run(var(x)), fails_with<RangeError>("'var'", "beyond"));
  EXPECT_THAT(run(stddev(x * 2000)), fails_with<RangeError>("stddev: max - min"));
  EXPECT_THAT(run(stddev(x, {.ddof = 1, .where = x > 0})),
              fails_with<RangeError>("stddev: too few values"));
  EXPECT_THAT(run(mean_normalize(x, {.where = x > 2e9})), fails_with<RangeError>("too few values"));
  EXPECT_THAT(run(correlation(x, x, {.where = x > 0})), fails_with<RangeError>("too few values"));
  EXPECT_THAT(run(correlation(x, x * 0)), fails_with<RangeError>("constant"));

  const Tensor table = reshape(x, {3, 1});
  EXPECT_THAT([&] { var(x, {.ddof = 3}); }, fails_with<ShapeError>("var", "too few"));
  EXPECT_THAT([&] { var(x, {.ddof = -1}); }, fails_with<InputError>("'ddof'"));
  EXPECT_THAT([&] { var(x, {.where = x}); }, fails_with<InputError>("'where'", "bits"));
  EXPECT_THAT([&] { var(x, {.where = table > 0}); }, fails_with<ShapeError>("'where'", "[3, 1]"));
  EXPECT_THAT([&] { var(constant(1.0)); }, fails_with<InputError>("var"));
  EXPECT_THAT([&] { covariance(x, table); }, fails_with<ShapeError>("vectors"));
  EXPECT_THAT([&] { covariance(x); }, fails_with<ShapeError>("matrix"));
  EXPECT_THAT([&] { correlation(table, {.where = sum(x) > 0}); }, fails_with<ShapeError>("row"));
}

}  // namespace
}  // namespace mpc::testing
