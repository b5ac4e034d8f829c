#include <gmock/gmock.h>

#include <cmath>

#include "support/errors.h"
#include "tercet/tercet.h"

namespace mpc::testing {
namespace {

using ::testing::ElementsAre;

TEST(Statistics, QuantilesInterpolateBetweenNeighbours) {
  Session session = Session::simulate();
  const Tensor x =
      session.share(std::vector{10.0, -3.0, 4.0, 4.0, 1e12, 0.5}, {.fraction_bits = 16});
  for (const auto& [q, expected] :
       {std::pair{0.0, -3.0}, {0.1, -1.25}, {0.25, 1.375}, {0.5, 4.0}, {0.7, 7.0}, {1.0, 1e12}}) {
    EXPECT_NEAR(session.reveal(quantile(x, q)).item(), expected, 0x1p-16) << q;
  }
  EXPECT_EQ(session.reveal(median(session.share(std::vector{7, 1, 2, 100}, {.fraction_bits = 16})))
                .item(),
            4.5);
  EXPECT_EQ(session.reveal(median(session.share(std::vector{7}, {.fraction_bits = 16}))).item(), 7);
}

TEST(Statistics, AMaskSkipsValuesWhateverTheyAre) {
  for (const Bounds& bounds : {Bounds(), Bounds(-7e13, 7e13)}) {
    Session session = Session::simulate({.seed = 1});
    const Tensor x =
        session.share(Array({3, 2}, std::vector{1e9 + 0.25, -7e13, 7e13, -3.0, 1e9 + 0.5, -4.5}),
                      {.bounds = bounds, .fraction_bits = 16});
    const Tensor known = abs(x) < 1e13;
    const Results got =
        session.run(Program("p")
                        .reveal("count", count(known, {.axes = {1}}))
                        .reveal("mean", layers::mean(x, {.axes = {0}, .where = known}))
                        .reveal("min", min(x, {.axes = {0}, .where = known}))
                        .reveal("max", max(x, {.axes = {0}, .keepdims = true, .where = known})));
    EXPECT_THAT(got.at("count").integers(), ElementsAre(1, 1, 2));
    EXPECT_NEAR(got.at("mean").reals()[0], 1e9 + 0.375, 3 * 0x1p-16 + 1e-6 + 1e-3);
    EXPECT_NEAR(got.at("mean").reals()[1], -3.75, 3 * 0x1p-16 + 1e-6);
    EXPECT_THAT(got.at("min").reals(), ElementsAre(1e9 + 0.25, -4.5));
    EXPECT_EQ(got.at("max"), Array({1, 2}, std::vector{1e9 + 0.5, -3.0}));
  }
}

TEST(Statistics, MaskedQuantilesInterpolateAmongTheRest) {
  Session session = Session::simulate({.seed = 1});
  const Tensor x = session.share(std::vector{-7e13, 10.0, -3.0, 4.0, 2.0, 4.0, 1e12, 0.5},
                                 {.fraction_bits = 16});
  const Tensor known = (x > -1e13) & (x != 2);
  for (const auto& [q, expected] : {std::pair{0.0, -3.0}, {0.1, -1.25}, {0.7, 7.0}, {1.0, 1e12}}) {
    EXPECT_NEAR(session.reveal(quantile(x, q, {.where = known})).item(), expected, 0x1p-16) << q;
  }
  const Tensor whole =
      session.share(std::vector{7, 0, 1, 2, 100}, {.bounds = {0, 100}, .fraction_bits = 16});
  EXPECT_EQ(session.reveal(median(whole, {.where = whole > 0})).item(), 4.5);
  EXPECT_EQ(session.reveal(median(whole, {.where = whole > 7})).item(), 100);
}

TEST(Statistics, AMaskThatLeavesNothingEndsTheRun) {
  Session session = Session::simulate({.seed = 1});
  const Tensor x = session.share(std::vector{1.0, 2.0}, {.fraction_bits = 16});
  const Tensor none = x > 2;
  for (const Tensor& y : {mean(x, {.where = none}), min(x, {.where = none}),
                          max(x, {.where = none}), median(x, {.where = none})}) {
    EXPECT_THAT([&] { session.reveal(y); }, fails_with<RangeError>("too few values"));
  }
  EXPECT_EQ(session.reveal(count(none)).item(), 0);
  EXPECT_THAT([&] { count(x); }, fails_with<InputError>("count", "bits"));
  EXPECT_THAT([&] { quantile(x, 2, {.where = none}); }, fails_with<InputError>("from 0 to 1"));
}

TEST(Statistics, AHistogramClosesOnlyItsLastBin) {
  Session session = Session::simulate();
  const Tensor x =
      session.share(std::vector{-5.0, 0.0, 0.1, 0.1, 0.7, 1.0, 2.0, 2.0001}, {.fraction_bits = 16});
  EXPECT_THAT(session.reveal(histogram(x, {0, 0.1, 1, 2})).integers(), ElementsAre(1, 3, 2));
  EXPECT_THAT(session
                  .reveal(histogram(session.share(std::vector{1, 2, 2, 3}, {.fraction_bits = 16}),
                                    {0.5, 1.5, 2.5}))
                  .integers(),
              ElementsAre(1, 2));
  EXPECT_THAT(session.reveal(histogram(slice(x, {.stop = 0}), {0, 1})).integers(), ElementsAre(0));
}

TEST(Statistics, AHistogramsEdgesMayBeOfAnySize) {
  Session session = Session::simulate();
  const Tensor x = session.share(std::vector{-5.0, 1.0, 2.0}, {.fraction_bits = 16});
  EXPECT_THAT(session.reveal(histogram(x, {-1e18, 0, 1e18})).integers(), ElementsAre(1, 2));
  const Tensor times = session.share(std::vector<std::int64_t>{5, 1'700'000'000'000'001});
  EXPECT_THAT(session.reveal(histogram(times, {1.6e15, 1.7e15, 1.8e15})).integers(),
              ElementsAre(0, 1));
}

TEST(Statistics, RefuseWhatHasNoAnswer) {
  const Tensor x = input("x", {3}, {.owner = 0, .fraction_bits = 16});
  for (const double q : {-0.1, 50.0, std::nan("")}) {
    EXPECT_THAT([&] { quantile(x, q); }, fails_with<InputError>("from 0 to 1"));
  }
  EXPECT_THAT([&] { median(slice(x, {.stop = 0})); },
              fails_with<ShapeError>("median", "no elements"));
  EXPECT_THAT([&] { median(reshape(x, {3, 1})); }, fails_with<ShapeError>("[3, 1]", "vector"));
  for (const std::vector<double>& edges : {std::vector{1.0}, {1.0, 1.0}, {0.0, std::nan("")}}) {
    EXPECT_THAT([&] { histogram(x, edges); }, fails_with<InputError>("'edges'"));
  }
}

}  // namespace
}  // namespace mpc::testing
