#include "mpc/core/kernels/workers.h"

#include <gmock/gmock.h>

#include <latch>
#include <stdexcept>
#include <vector>

namespace mpc {
namespace {

TEST(Workers, RunEachTaskOnceAndThoseInsideItInTurn) {
  const Workers workers(3);
  for (const std::size_t count : {0, 1, 2, 100}) {
    std::vector<int> runs(2 * count);
    Workers::in_parallel(count, [&](std::size_t i) {
      Workers::in_parallel(2, [&](std::size_t half) { ++runs[2 * i + half]; });
    });
    EXPECT_THAT(runs, testing::Each(1));
  }
}

TEST(Workers, RunAsManyTasksAtOnceAsThereAreThreads) {
  EXPECT_EQ(Workers::available(), 1);
  const Workers workers(4);
  EXPECT_EQ(Workers::available(), 4);
  std::latch all_running(4);
  std::vector<std::size_t> inside(4);
  Workers::in_parallel(4, [&](std::size_t i) {
    all_running.arrive_and_wait();
    inside[i] = Workers::available();
  });
  EXPECT_THAT(inside, testing::Each(1));
}

TEST(Workers, PassOnAnExceptionAndCanBeUsedAgain) {
  const Workers workers(3);
  const auto fail_at_five = [](std::size_t i) {
    if (i == 5) throw std::length_error("planted");
  };
  EXPECT_THROW(Workers::in_parallel(20, fail_at_five), std::length_error);
  EXPECT_NO_THROW(Workers::in_parallel(5, fail_at_five));
}

}  // namespace
}  // namespace mpc
