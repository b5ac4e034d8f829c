#include <algorithm>
#include <limits>
#include <numeric>

#include "support/errors.h"
#include "tercet/tercet.h"

// Both namespaces at once must not make a call ambiguous.
using namespace mpc::layers;

namespace mpc::testing {
namespace {

class Layers : public ::testing::Test {
 protected:
  Tensor secret(const Shape& shape, const std::vector<double>& values) {
    return session_.share(Array(shape, values), {.fraction_bits = 16});
  }
  Array open(const Tensor& value) { return session_.reveal(value); }

  Session session_ = Session::simulate({.seed = 1});
};

TEST_F(Layers, MathLayersGiveTheirDocumentedExamples) {
  EXPECT_EQ(open(layers::mean(secret({2, 4}, {1, 2, 3, 4, 5, 6, 7, 8}))).item(), 4.5);
  EXPECT_EQ(open(layers::square(secret({}, {3}))).item(), 9);
  EXPECT_EQ(open(layers::sum(secret({3, 4}, std::vector<double>(12, 2)))).item(), 24);
  const Tensor ones = secret({2}, {1, 1});
  EXPECT_EQ(open(layers::sum({ones, secret({2}, {2, 2}), secret({2}, {3, 3})})),
            Array({2}, {6, 6}));
  EXPECT_EQ(open(layers::sum({ones})), Array({2}, {1, 1}));
  EXPECT_EQ(open(layers::elementwise_sub(secret({5}, {1, 2, 3, 4, 5}), secret({}, {1}))),
            Array({5}, {0, 1, 2, 3, 4}));
  EXPECT_EQ(open(square_error_cost(secret({2, 2}, {0, 1, 2, 3}), secret({2, 2}, {2, 2, 2, 2}))),
            Array({2, 2}, {4, 1, 0, 1}));
  EXPECT_EQ(mean(ones, {.name = "average"}).name(), "average");
  EXPECT_EQ(layers::sum(ones, {.name = "total"}).name(), "total");
  EXPECT_EQ(square_error_cost(ones, ones, {.name = "cost"}).name(), "cost");
}

TEST_F(Layers, RefuseAPublicTensorByLayerAndArgument) {
  const Tensor known = constant(std::vector{1.0, 2.0});
  const Tensor x = secret({2}, {1, 2});
  EXPECT_THAT([&] { mean(known); }, fails_with<InputError>("mean", "'x'", "public"));
  EXPECT_THAT([&] { square(known); }, fails_with<InputError>("square", "'x'"));
  EXPECT_THAT([&] { sum(known); }, fails_with<InputError>("sum", "'x'"));
  EXPECT_THAT([&] { sum({x, known}); }, fails_with<InputError>("sum", "'terms[1]'"));
  EXPECT_THAT([&] { elementwise_sub(known, known); },
              fails_with<InputError>("elementwise_sub", "'x'"));
  EXPECT_THAT([&] { square_error_cost(x, known); },
              fails_with<InputError>("square_error_cost", "'label'"));
}

TEST_F(Layers, RefuseShapesThatWouldBroadcastIntoAWrongLoss) {
  const Tensor x = secret({2}, {1, 2});
  EXPECT_THAT([&] { square_error_cost(reshape(x, {2, 1}), x); },
              fails_with<ShapeError>("square_error_cost", "[2, 1]", "[2]"));
  EXPECT_THAT([&] { sum({x, reshape(x, {2, 1})}); }, fails_with<ShapeError>("[2, 1]", "[2]"));
  EXPECT_THAT([&] { Linear(3, 1)(x); }, fails_with<ShapeError>("Linear(3, 1)", "[2]"));
}

TEST_F(Layers, LinearIsAnAffineMapOfItsParameters) {
  const Linear layer(3, 2);
  session_.run(Program("set")
                   .update(layer.weight(), constant(Array({2, 3}, {1, 2, 3, 4, 5, 6})))
                   .update(layer.bias(), constant(std::vector{0.5, -0.5})));
  EXPECT_EQ(open(layer(secret({2, 3}, {1, 0, 0, 1, 1, 1}))), Array({2, 2}, {1.5, 3.5, 6.5, 14.5}));
  EXPECT_EQ(Linear(3, 2, {.bias = false}).parameters().size(), 1);
}

TEST_F(Layers, LinearLayersShareParametersOnlyByName) {
  const Array first = open(Linear(16, 4).weight());
  EXPECT_THAT(first.values(), ::testing::Each(::testing::DoubleNear(0, 0.25)));
  EXPECT_NE(open(Linear(16, 4).weight()), first);
  EXPECT_EQ(open(Linear(16, 4, {.name = "fc"}).weight()),
            open(Linear(16, 4, {.name = "fc"}).weight()));
}

TEST_F(Layers, SgdFollowsItsRecurrence) {
  const Tensor w = state("w", constant(1.0), {.fraction_bits = 16});
  Program step("step");
  step.update(Sgd({w}, {.rate = 0.25, .momentum = 0.5}).minimize(square(w)));
  // The velocities are 2, 2 and 1.
  for (const double expected : {0.5, 0.0, -0.25}) {
    session_.run(step);
    EXPECT_EQ(open(w).item(), expected);
  }
}

TEST_F(Layers, SgdKeepsATinyRate) {
  const Tensor w = state("w", constant(0.0), {.fraction_bits = 16});
  session_.run(Program("step").update(Sgd({w}, {.rate = 1e-5}).minimize(w * secret({}, {20000}))));
  EXPECT_NEAR(open(w).item(), -0.2, 0x1p-16);
  EXPECT_THAT([&] { Sgd({w}, {.rate = -1}); }, fails_with<InputError>("'rate'"));
  EXPECT_THAT([&] { Sgd({w + w}); }, fails_with<InputError>("not a parameter"));
}

// With so many weights, the rate joins the gradient of the few outputs. The second term of the loss
// reaches the weights by another way.
TEST_F(Layers, SgdOnManyWeightsFollowsItsRecurrenceThroughASchedule) {
  constexpr std::int64_t rows = 3;
  constexpr std::int64_t width = 5000;
  constexpr double momentum = 0.9;
  std::vector<double> data(rows * width);
  for (std::size_t i = 0; i < data.size(); ++i) data[i] = static_cast<double>(i * 7 % 11) / 256;
  const std::vector<double> targets{1, -2, 3};

  for (const double penalty : {0.0, 0.25}) {
    const Tensor w = state("w" + std::to_string(penalty), broadcast_to(constant(0.0), {width, 1}),
                           {.fraction_bits = 16});
    Tensor loss =
        mpc::mean(square(matmul(secret({rows, width}, data), w) - secret({rows, 1}, targets)));
    if (penalty > 0) loss = loss + mpc::sum(square(w)) * penalty;
    const Sgd sgd({w}, {.rate = 0.03, .momentum = momentum});
    const Program step = Program("step").update(sgd.minimize(loss));

    std::vector<double> weights(width);
    std::vector<double> velocity(width);
    std::int64_t least_bytes = std::numeric_limits<std::int64_t>::max();
    for (const double rate : {0.03, 0.03, 0.1, 0.001}) {
      sgd.set_rate(session_, rate);
      const Cost cost = session_.run(step).cost();
      EXPECT_EQ(cost.reruns, 0);
      least_bytes = std::min(least_bytes, cost.bytes);
      for (std::int64_t j = 0; j < width; ++j)
        velocity[j] = momentum * velocity[j] + 2 * penalty * weights[j];
      for (std::int64_t i = 0; i < rows; ++i) {
        const double* row = &data[i * width];
        const double error = std::inner_product(row, row + width, weights.begin(), -targets[i]);
        for (std::int64_t j = 0; j < width; ++j) velocity[j] += 2 * error * row[j] / rows;
      }
      for (std::int64_t j = 0; j < width; ++j) weights[j] -= rate * velocity[j];
    }
    EXPECT_THAT(open(w).values(), ::testing::Pointwise(::testing::DoubleNear(4e-4), weights));
    EXPECT_GT(std::ranges::max(weights), 0.005);
    // The guards take 20 bytes for each weight here, and a second rounding would take 24.
    EXPECT_TRUE(penalty > 0 || least_bytes < 60 * width) << least_bytes;
  }
}

TEST_F(Layers, TwoLayersLearnAnAffineFunction) {
  const Tensor x = secret({4, 2}, {-1, -1, -1, 1, 1, -1, 1, 1});
  const Tensor y = secret({4, 1}, {2, -4, 6, 0});  // 2a - 3b + 1.
  const Linear first(2, 3);
  const Linear second(3, 1);
  const Tensor loss = mean(square_error_cost(second(first(x)), y));
  Program step("step");
  step.update(Sgd(first.parameters(), {.rate = 0.03}).minimize(loss));
  step.update(Sgd(second.parameters(), {.rate = 0.03}).minimize(loss));
  for (int i = 0; i < 100; ++i) session_.run(step);
  EXPECT_NEAR(open(second(first(secret({2}, {2, 1})))).item(), 2, 0.01);
}

}  // namespace
}  // namespace mpc::testing
