#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <sstream>

#include "cli/process.h"

namespace mpc {
namespace {

TEST(FashionMnist, FullSizeWorkloadsOfAShortRunLearnAsTheCleartextDoes) {
  if (!std::filesystem::exists("/usr/share/datasets/fashion-mnist")) {
    GTEST_SKIP() << "Debian's dataset-fashion-mnist is not installed";
  }
  // 150 steps, the last of them on a short batch.
  const Outcome outcome = Process({FASHION_MNIST, "mlp", "--epochs", "1", "--train-rows", "19100",
                                   "--test-rows", "2000"})
                              .wait();
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, testing::HasSubstr("guard tripped 0 times"));

  std::istringstream last(outcome.out.substr(outcome.out.find("\n150,1,") + 7));
  double secure = 0;
  double clear = 0;
  char comma = 0;
  ASSERT_TRUE(last >> secure >> comma >> clear) << outcome.out;
  EXPECT_GT(secure, 0.55);
  EXPECT_NEAR(secure, clear, 0.02);
}

}  // namespace
}  // namespace mpc
