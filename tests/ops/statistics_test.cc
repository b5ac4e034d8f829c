#include <gmock/gmock.h>

#include <cmath>

#include "support/errors.h"
#include "tercet/tercet.h"

namespace mpc::testing {
namespace {

using ::testing::ElementsAre;

TEST(Statistics, QuantilesInterpolateBetweenNeighbours) {
  Session session = Session::simulate();
  const Tensor x = session.share(std::vector{10.0, -3.0, 4.0, 4.0, 1e12, 0.5});
  for (const auto& [q, expected] :
       {std::pair{0.0, -3.0}, {0.1, -1.25}, {0.25, 1.375}, {0.5, 4.0}, {0.7, 7.0}, {1.0, 1e12}}) {
    EXPECT_NEAR(session.reveal(quantile(x, q)).item(), expected, 0x1p-16) << q;
  }
  EXPECT_EQ(session.reveal(median(session.share(std::vector{7, 1, 2, 100}))).item(), 4.5);
  EXPECT_EQ(session.reveal(median(session.share(std::vector{7}))).item(), 7);
}

TEST(Statistics, AHistogramClosesOnlyItsLastBin) {
  Session session = Session::simulate();
  const Tensor x = session.share(std::vector{-5.0, 0.0, 0.1, 0.1, 0.7, 1.0, 2.0, 2.0001});
  EXPECT_THAT(session.reveal(histogram(x, {0, 0.1, 1, 2})).integers(), ElementsAre(1, 3, 2));
  EXPECT_THAT(
      session.reveal(histogram(session.share(std::vector{1, 2, 2, 3}), {0.5, 1.5, 2.5})).integers(),
      ElementsAre(1, 2));
  EXPECT_THAT(session.reveal(histogram(slice(x, {.stop = 0}), {0, 1})).integers(), ElementsAre(0));
}

TEST(Statistics, AHistogramsEdgesMayBeOfAnySize) {
  Session session = Session::simulate();
  const Tensor x = session.share(std::vector{-5.0, 1.0, 2.0});
  EXPECT_THAT(session.reveal(histogram(x, {-1e18, 0, 1e18})).integers(), ElementsAre(1, 2));
  const Tensor times = session.share(std::vector<std::int64_t>{5, 1'700'000'000'000'001});
  EXPECT_THAT(session.reveal(histogram(times, {1.6e15, 1.7e15, 1.8e15})).integers(),
              ElementsAre(0, 1));
}

TEST(Statistics, RefuseWhatHasNoAnswer) {
  const Tensor x = input("x", {3}, {.owner = 0});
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
