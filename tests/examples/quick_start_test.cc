#include <gtest/gtest.h>
#include <tercet/tercet.h>

#include <Eigen/Core>
#include <cmath>
#include <iterator>
#include <sstream>
#include <vector>

namespace {

// The way the API is meant to be written. It is a contract, so the lines stay exactly as they are.
double quick_start(const Eigen::MatrixXd& features, const Eigen::VectorXd& targets) {
  // clang-format off
mpc::Session session = mpc::Session::simulate();

// The short way. `share` takes an Eigen matrix, array or Tensor, or a std::vector.
mpc::Tensor v = session.share(std::vector<double>{1, 2, 3, 4});
double m = session.reveal(mpc::layers::mean(mpc::layers::square(v))).item();  // 7.5

// Training: named inputs have an owner, a public shape and, optionally, public bounds.
mpc::Tensor x = mpc::input("x", {442, 10}, {.owner = 0, .bounds = {-5, 5}});
mpc::Tensor y = mpc::input("y", {442, 1}, {.owner = 1});
mpc::layers::Linear model(10, 1);
mpc::Tensor loss = mpc::layers::mean(mpc::layers::square_error_cost(model(x), y));

mpc::Program step("diabetes/step");
step.update(mpc::layers::Sgd(model.parameters(), {.rate = 0.1}).minimize(loss));
step.reveal("loss", loss, {.to = {1}});

if (session.owns(x)) session.feed(x, features);  // values, or a file that only the owner opens
if (session.owns(y)) session.feed(y, targets);
for (int i = 0; i < 500; ++i) {
  mpc::Results results = session.run(step);  // parameters stay as shares between runs
  if (results.has("loss")) std::cout << results.at("loss").item() << '\n';
}
  // clang-format on
  return m;
}

TEST(QuickStart, CompilesAndTrains) {
  // Waves of whole periods are orthogonal, so the best fit leaves just the eleventh: 0.2^2 / 2.
  const auto wave = [](Eigen::Index row, Eigen::Index periods) {
    return std::sin(2 * M_PI * static_cast<double>(row * (periods + 1)) / 442);
  };
  const Eigen::MatrixXd waves = Eigen::MatrixXd::NullaryExpr(442, 11, wave);
  const Eigen::VectorXd targets =
      (2 * waves.col(0) - waves.col(7) + 0.2 * waves.col(10)).array() + 3;

  testing::internal::CaptureStdout();
  const double mean_square = quick_start(waves.leftCols(10), targets);
  std::istringstream printed(testing::internal::GetCapturedStdout());
  const std::vector<double> losses(std::istream_iterator<double>(printed), {});

  EXPECT_EQ(mean_square, 7.5);
  ASSERT_EQ(losses.size(), 500);
  EXPECT_GT(losses.front(), 5);
  EXPECT_NEAR(losses.back(), 0.02, 2e-4);
}

}  // namespace
