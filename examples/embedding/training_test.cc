#include "training.h"

#include <gtest/gtest.h>

#include <array>

#include "read_csv.h"

namespace example {
namespace {

// From least squares in double precision.
constexpr double optimum = 2859.6963;

Eigen::MatrixXd load_diabetes(mpc::Party owner) {
  const std::array files{DIABETES "/clinic.csv", DIABETES "/lab.csv", DIABETES "/registry.csv"};
  return read_csv(files.at(static_cast<std::size_t>(owner.number())));
}

TEST(ExampleTraining, ReachesTheOptimum) {
  mpc::Session session = mpc::Session::simulate();
  EXPECT_NEAR(train(session, load_diabetes).value(), optimum, 1e-3 * optimum);
}

TEST(ExampleTraining, EachPartyLoadsOnlyItsOwnTableAndOnlyOneLearnsTheLoss) {
  mpc::simulate_parties([](mpc::Session& session) {
    const std::optional<double> loss = train(session, [&](mpc::Party owner) {
      EXPECT_EQ(session.party(), owner);
      return load_diabetes(owner);
    });
    ASSERT_EQ(loss.has_value(), session.owns(2));
    if (loss) {
      EXPECT_NEAR(*loss, optimum, 1e-3 * optimum);
    }
  });
}

}  // namespace
}  // namespace example
