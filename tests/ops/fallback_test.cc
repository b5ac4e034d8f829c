#include "mpc/ops/precise/fallback.h"

#include <gtest/gtest.h>

#include "tercet/tercet.h"

namespace mpc {
namespace {

// The two values differ here, to show which was taken.
TEST(Fallback, TakesTheQuickValueUntilThereIsADoubt) {
  Session session = Session::simulate({.seed = 1});
  const Tensor x = input("x", {}, {.owner = 0, .bounds = {-8, 8}});
  const Program program = Program("p").reveal("y", fallback(x + 1, x + 2, x < 0));
  const auto run = [&](double value) {
    session.feed(x, value);
    return session.run(program).at("y").item();
  };
  EXPECT_EQ(run(3), 4);
  EXPECT_EQ(session.cost().reruns, 0);
  EXPECT_EQ(run(-3), -1);
  EXPECT_EQ(run(3), 5);
  EXPECT_EQ(session.cost().reruns, 1);
}

TEST(Fallback, NeitherPaysForNorChecksTheValueThatItDoesNotTake) {
  Session session = Session::simulate({.seed = 1});
  const Tensor x = session.share(Array({2}, std::vector{-1.0, 2.0}));
  const auto run = [&](const Tensor& y) { return session.run(Program("p").reveal("y", y)); };
  EXPECT_EQ(run(fallback(x, log(x))).at("y"), run(x).at("y"));
  EXPECT_EQ(run(fallback(x, log(x))).cost().bytes, run(x).cost().bytes);
}

}  // namespace
}  // namespace mpc
