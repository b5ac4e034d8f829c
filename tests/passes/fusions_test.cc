#include <algorithm>
#include <deque>
#include <random>

#include "mpc/ops/builtin.h"
#include "mpc/passes/autograd.h"
#include "support/errors.h"
#include "tercet/tercet.h"

namespace mpc::testing {
namespace {

using ::testing::Contains;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pointwise;

std::vector<std::string> op_names(const Program& program) {
  std::vector<std::string> names;
  for (const Explanation::Op& op : program.explain().ops) names.push_back(op.name);
  return names;
}

std::vector<std::string> skips(const Program& program, const std::string& pass) {
  std::vector<std::string> reasons;
  for (const Explanation::Rewrite& rewrite : program.explain().rewrites) {
    if (rewrite.pass == pass && rewrite.skipped) reasons.push_back(rewrite.detail);
  }
  return reasons;
}

Program revealing(const std::vector<Tensor>& values) {
  Program program("p");
  for (const Tensor& value : values)
    program.reveal(std::to_string(program.outputs().size()), value);
  return program;
}

Tensor cross_entropy_op(const Tensor& probabilities, const Tensor& labels, std::int64_t axis = -1) {
  return apply(ops::cross_entropy(), {probabilities, labels}, {{"axis", axis}});
}

class Fusions : public ::testing::Test {
 protected:
  // Multiples of 1/16 in [low, 1], so that no ReLU or pool is decided by a rounding.
  Tensor shared(const Shape& shape, int low = -1) {
    std::vector<double> values(shape.size());
    for (double& value : values)
      value = low + static_cast<double>(random_() % (16 * (1 - low) + 1)) / 16;
    return session_.share(Array(shape, values), {.fraction_bits = 16});
  }

  // The pass rewrites the program, which then costs less and gives the same results.
  void expect_gain(const std::string& pass, const Program& program, double tolerance = 0x1p-14) {
    const Program off = Program(program).disable_pass(pass);
    EXPECT_THAT(skips(program, pass), IsEmpty());
    EXPECT_GT(std::ranges::count(program.explain().rewrites, pass, &Explanation::Rewrite::pass), 0);
    const Results plain = session_.run(off);
    const Results fused = session_.run(program);
    EXPECT_TRUE(fused.cost().bytes < plain.cost().bytes ||
                fused.cost().rounds < plain.cost().rounds);
    EXPECT_LE(fused.cost().rounds, plain.cost().rounds);
    for (const Output& output : program.outputs()) {
      EXPECT_EQ(fused.at(output.name).shape(), output.value.shape());
      EXPECT_THAT(fused.at(output.name).values(),
                  Pointwise(DoubleNear(tolerance), plain.at(output.name).values()));
    }
  }

  // The same for a step of gradient descent on the mean square of `output`.
  void expect_gain_in_training(const std::string& pass, const Tensor& output,
                               const std::vector<Tensor>& parameters, double tolerance = 1e-3) {
    const std::vector<Tensor> slopes = gradients(mean(square(output)), parameters);
    std::vector<Tensor> next;
    next.reserve(parameters.size());
    for (const Tensor& parameter : parameters)
      next.push_back(parameter - slopes[next.size()] * rate_);
    expect_gain(pass, revealing(next), tolerance);
  }

  // The same op, as a later release might have it: with an attribute that no pass knows of.
  Tensor with_new_attribute(const Tensor& tensor) {
    const Node& node = *tensor.node();
    OpDef& op = later_ops_.emplace_back(*node.op);
    op.defaults.emplace("mode", std::string("usual"));
    Attributes attributes = node.attributes;
    attributes.emplace("mode", std::string("other"));
    return apply(op, node.inputs, attributes);
  }

  static void expect_stopped(const std::string& pass, const std::vector<Tensor>& values,
                             const std::string& reason) {
    const Program program = revealing(values);
    EXPECT_THAT(skips(program, pass), ElementsAre(HasSubstr(reason)));
    EXPECT_THAT(to_string(program.explain()), HasSubstr(reason));
    EXPECT_EQ(op_names(program), op_names(Program(program).disable_pass(pass)));
  }

  const Tensor& rate() const { return rate_; }
  Session& session() { return session_; }

 private:
  std::deque<OpDef> later_ops_;
  Session session_ = Session::simulate({.seed = 1});
  std::mt19937 random_{1};
  Tensor rate_ = public_state("rate", constant(0.1), {1e-30, 1e4});
};

constexpr const char* unexpected =
    "attribute 'mode' is 'other', which the contract does not expect";

TEST_F(Fusions, MatmulBiasAndReluBecomeOneOp) {
  const Tensor w = shared({8, 6});
  const Tensor b = shared({8});
  for (const Shape& shape : {Shape{5, 6}, Shape{6}, Shape{2, 3, 6}}) {
    const Tensor product = matmul(shared(shape), transpose(w));
    EXPECT_THAT(op_names(revealing({relu(product + b)})), Contains("mpc_matmul_relu"));
    // Without a product after it, the verdict would take longer than the ReLU does either way.
    expect_gain("matmul_relu", revealing({square(relu(product + b))}));
    expect_gain("matmul_relu", revealing({square(relu(b + product))}));
    expect_gain_in_training("matmul_relu", relu(product + b), {w, b});
  }
}

TEST_F(Fusions, MatmulReluIsStopped) {
  const Tensor x = shared({5, 6});
  const Tensor b = shared({8});
  const Tensor product = matmul(x, shared({6, 8}));
  const Tensor total = product + b;
  const std::string pass = "matmul_relu";
  expect_stopped(pass, {with_new_attribute(relu(total))}, unexpected);
  expect_stopped(pass, {relu(with_new_attribute(product) + b)}, unexpected);
  expect_stopped(pass, {relu(total), product}, "mpc_matmul has another user");
  expect_stopped(pass, {relu(total) + total}, "mpc_elementwise_add has another user");
  expect_stopped(pass, gradients(sum(relu(total)), {total}),
                 "mpc_elementwise_add has another user");
  expect_stopped(pass, {relu(product + 1.0)}, "must be secret");
  expect_stopped(pass, {relu(product + shared({2, 5, 8}))}, "does not broadcast");
}

TEST_F(Fusions, MatmulReluLeavesAReshapeThatMovesTheBias) {
  const Tensor product = matmul(shared({4, 3}), shared({3, 2}));
  for (const Tensor& total :
       {reshape(product, {2, 4}) + shared({4}), reshape(product, {2, 2, 2}) + shared({2, 2})}) {
    EXPECT_THAT(op_names(revealing({relu(total)})), Contains("mpc_relu"));
  }
}

TEST_F(Fusions, ConvolutionBiasAndReluBecomeOneOp) {
  const Tensor w = shared({4, 2, 2, 2});
  const Tensor b = shared({4});
  const Tensor maps = conv2d(shared({2, 4, 6, 7}), w,
                             {.stride = {2, 1}, .padding = 1, .dilation = {1, 2}, .groups = 2});
  const Tensor output = relu(maps + reshape(b, {4, 1, 1}));
  EXPECT_THAT(op_names(revealing({output})), Contains("mpc_conv2d_relu"));
  expect_gain("conv2d_relu", revealing({output}));
  expect_gain_in_training("conv2d_relu", output, {w, b});

  expect_stopped("conv2d_relu", {output, maps}, "mpc_conv2d has another user");
  expect_stopped("conv2d_relu", {relu(with_new_attribute(maps) + shared({4, 1, 1}))}, unexpected);
}

TEST_F(Fusions, ReluMovesBehindAMaxPool) {
  const Tensor x = shared({2, 3, 6, 6});
  const Tensor rectified = relu(x);
  const Tensor pooled = max_pool2d(rectified, {2, 3}, {.stride = 2});
  expect_gain("relu_after_max_pool", revealing({pooled}), 0);
  // The ReLU's gradient needs a comparison, which shares its rounds with the layer after it.
  expect_gain_in_training("relu_after_max_pool", sigmoid(pooled), {x});

  expect_stopped("relu_after_max_pool", {pooled, rectified}, "mpc_relu has another user");
  expect_stopped("relu_after_max_pool", {with_new_attribute(pooled)}, unexpected);
}

TEST_F(Fusions, APoolTakesTheReluBeforeTheConvolutionCan) {
  const Tensor maps = conv2d(shared({1, 1, 5, 5}), shared({2, 1, 2, 2})) + shared({2, 1, 1});
  std::vector<std::string> names = op_names(revealing({max_pool2d(relu(maps), 2)}));
  std::erase(names, "mpc_state 'shared'");
  EXPECT_THAT(names,
              ElementsAre("mpc_conv2d", "mpc_elementwise_add", "mpc_max_pool2d", "mpc_relu"));
}

TEST_F(Fusions, SoftmaxAndCrossEntropyBecomeOneOp) {
  const Tensor logits = shared({6, 4});
  const Tensor labels = shared({6, 4}, 0);
  const Tensor probabilities = softmax(logits, {.axis = 1});
  const Tensor losses = cross_entropy_op(probabilities, labels, -1);
  const std::string pass = "softmax_cross_entropy";
  EXPECT_THAT(op_names(revealing({losses})), Contains("mpc_softmax_cross_entropy"));
  // Unfused, each probability is off by an ulp, and may be as small as 0.04.
  expect_gain(pass, revealing({losses}), 2e-3);
  expect_gain(pass, revealing({cross_entropy_op(softmax(logits, {.axis = 0}), labels, 0)}), 2e-3);
  expect_gain_in_training(pass, losses, {logits});

  expect_stopped(pass, {losses, probabilities}, "mpc_softmax has another user");
  expect_stopped(pass, {cross_entropy_op(with_new_attribute(probabilities), labels)}, unexpected);
  expect_stopped(pass, {cross_entropy_op(probabilities, labels, 0)},
                 "the softmax is along axis 1, but the loss along axis 0");
}

TEST_F(Fusions, TheLearningRateJoinsTheLastTruncation) {
  const Tensor x = shared({7, 30});
  const Tensor w = shared({30, 20});
  expect_gain("learning_rate", revealing({matmul(x, w) * rate()}));
  const Program scaled = revealing({rate() * scale(matmul(x, w), 0.3)});
  expect_gain("learning_rate", scaled);
  for (const Explanation::Op& op : scaled.explain().ops) {
    EXPECT_FALSE(op.name == "mpc_scale" && op.type.secret);
  }
  expect_gain_in_training("learning_rate", matmul(x, w), {w});
}

TEST_F(Fusions, TheLearningRateLeavesAScaleThatItMustNotTouch) {
  const Tensor x = shared({3});
  const Tensor scaled = scale(x, 0.3);
  const auto expect_scale_kept = [&](const std::vector<Tensor>& values, const std::string& reason) {
    const Program program = revealing(values);
    EXPECT_THAT(skips(program, "learning_rate"), ElementsAre(HasSubstr(reason)));
    for (const Explanation::Op& op : program.explain().ops) {
      EXPECT_FALSE(op.name == "mpc_scale" && !op.type.secret);
    }
  };
  expect_scale_kept({scaled * rate(), scaled}, "mpc_scale has another user");
  expect_scale_kept({x / 3 * rate()}, "attribute 'divisor' is 3");
  expect_stopped("learning_rate", {with_new_attribute(x * rate())}, unexpected);
  expect_stopped("learning_rate", {to_integer(x) * rate()}, "must hold reals");
  EXPECT_THAT(op_names(revealing({x * 0.1})), Contains("mpc_elementwise_mul"));
}

TEST_F(Fusions, AllFireInAStepOfSgdAndMatchTheUnfusedStepInTheClear) {
  const auto train = [](Session session, bool fused) {
    const auto weights = [](const char* name, const Shape& shape) {
      return state(name, uniform_each_run(shape, {-0.5, 0.5}), {.fraction_bits = 16});
    };
    const std::vector<Tensor> p{weights("a", {2, 1, 2, 2}), weights("b", {2, 1, 1}),
                                weights("c", {3, 2, 2, 2}), weights("d", {3, 1, 1}),
                                weights("e", {12, 4}),      weights("f", {4})};
    Tensor h = max_pool2d(relu(conv2d(weights("x", {2, 1, 7, 7}), p[0]) + p[1]), 2);
    h = relu(matmul(reshape(relu(conv2d(h, p[2]) + p[3]), {2, 12}), p[4]) + p[5]);
    const Tensor labels = state("y", constant(Array({2, 4}, {1, 0, 0, 0, 0, 0, 1, 0})));
    const Tensor loss = mean(cross_entropy_op(softmax(h), labels));
    // The states are drawn in one order, whatever the passes do.
    session.run(revealing(p));
    Program step = revealing({loss}).update(layers::Sgd(p, {.rate = 0.5}).minimize(loss));
    for (const char* pass : {"relu_after_max_pool", "matmul_relu", "conv2d_relu",
                             "softmax_cross_entropy", "learning_rate"}) {
      if (!fused) step.disable_pass(pass);
      EXPECT_THAT(skips(step, pass), IsEmpty());
      EXPECT_EQ(std::ranges::count(step.explain().rewrites, pass, &Explanation::Rewrite::pass) > 0,
                fused);
    }
    std::vector<double> losses(3);
    for (double& value : losses) value = session.run(step).at("0").item();
    return losses;
  };
  const std::vector<double> expected = train(Session::cleartext({.seed = 2}), false);
  EXPECT_LT(expected[2], expected[0] - 0.05);
  EXPECT_THAT(train(Session::cleartext({.seed = 2}), true), Pointwise(DoubleNear(1e-12), expected));
  EXPECT_THAT(train(Session::simulate({.seed = 2, .check = true}), true),
              Pointwise(DoubleNear(1e-3), expected));
}

TEST(ModuleFusions, ACrossEntropyFindsTheSoftmaxThatEndsAModule) {
  Session session = Session::simulate({.seed = 1});
  const layers::Sequential model(
      layers::Linear(2, 2, {.bias = false, .weight_init = Array({2, 2}, {1, 0, 0, 1})}),
      layers::Softmax(-1));
  const Tensor wrong = session.share(std::vector<std::int64_t>{1});
  const Tensor loss = layers::cross_entropy(model(session.share(Array({1, 2}, {20, 0}))), wrong);
  EXPECT_NEAR(session.reveal(loss).item(), 20, 1e-4);
}

TEST(PreciseGradients, KeepWhatFixedPointWouldRoundAway) {
  Session session = Session::simulate({.seed = 1});
  const Tensor w = session.share(1.0, {.fraction_bits = 16});
  std::vector<double> x(1000);
  x[0] = 0x1p-10;  // The gradient is a sixteenth of an ulp.
  const Tensor slope =
      precise_gradients(mean(w * session.share(x, {.fraction_bits = 16})), {w}, 4096).quick[0];
  EXPECT_NEAR(session.reveal(slope).item(), 0.004, 1e-15);
}

}  // namespace
}  // namespace mpc::testing
