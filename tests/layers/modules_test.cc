#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "support/errors.h"
#include "tercet/tercet.h"

namespace mpc::testing {
namespace {

using namespace layers;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::Key;
using ::testing::Pointwise;

class Residual : public Module {
 public:
  Tensor forward(const Tensor& x) const override { return x + gain_ * dropout_(inner_(x)); }

 private:
  Linear inner_ = register_module("inner", Linear(2, 2, {.weight_init = 1.0, .bias_init = 0.0}));
  Dropout dropout_ = register_module("dropout", Dropout(1));
  Tensor gain_ = register_parameter("gain", constant(0.5));
  Tensor calls_ = register_buffer("calls", constant(0));
};

class Open : public Module {
 public:
  using Module::register_module;
  using Module::register_parameter;
  Tensor forward(const Tensor& x) const override { return x; }
};

Tensor declared(const Shape& shape, Kind kind = Kind::real) {
  return input("x", shape, {.owner = 0, .kind = kind, .fraction_bits = 16});
}

Array noise(const Shape& shape, double size) {
  std::mt19937_64 random(shape.size());
  std::vector<double> values(shape.size());
  for (double& value : values) value = (static_cast<double>(random() >> 11) * 0x1p-52 - 1) * size;
  return {shape, values};
}

class Modules : public ::testing::Test {
 protected:
  Tensor secret(const Shape& shape, const std::vector<double>& values) {
    return session_.share(Array(shape, values), {.fraction_bits = 16});
  }
  Tensor ids(const std::vector<int>& values) {
    return session_.share(values, {.fraction_bits = 16});
  }
  std::vector<double> open(const Tensor& value) { return session_.reveal(value).values(); }
  void expect_near(const Tensor& value, const std::vector<double>& expected) {
    EXPECT_THAT(open(value), Pointwise(DoubleNear(1e-4), expected));
  }

  Session session_ = Session::simulate({.seed = 1});
};

TEST_F(Modules, AUsersModuleOutlivesTheOriginalOfItsCopy) {
  auto original = std::make_unique<Residual>();
  Sequential model(Relu(), *original);
  const Residual moved = std::move(*original);
  original.reset();

  EXPECT_THAT(model.state_dict(), ElementsAre(Key("1.calls"), Key("1.gain"), Key("1.inner.bias"),
                                              Key("1.inner.weight")));
  EXPECT_EQ(model.parameters().size(), 3);
  const Tensor x = secret({2}, {1, 2});
  expect_near(model(x), {1, 2});
  model.eval();
  EXPECT_FALSE(moved.is_training());
  expect_near(model(x), {2.5, 3.5});
  model[1].train();
  expect_near(moved(x), {1, 2});
}

TEST_F(Modules, ASharedLayerIsOneParameterWithBothGradients) {
  const Linear layer(1, 1, {.bias = false, .weight_init = 3.0});
  Sequential model(layer);
  model.push_back(layer);
  ASSERT_EQ(model.parameters().size(), 1);
  EXPECT_THAT(model.state_dict(), ElementsAre(Key("0.weight"), Key("1.weight")));
  expect_near(gradients(model(secret({1}, {2})), model.parameters())[0], {12});
  EXPECT_EQ(
      Sequential(Linear(1, 1, {.name = "fc"}), Linear(1, 1, {.name = "fc"})).parameters().size(),
      2);

  Open tied;
  EXPECT_EQ(tied.register_parameter("weight", layer.weight()).node(), layer.weight().node());
  const Tensor fresh = tied.register_parameter("fresh", secret({}, {4}));
  session_.run(Program("step").update(Sgd({fresh}, {.rate = 0.25}).minimize(square(fresh))));
  expect_near(fresh, {2});
}

TEST_F(Modules, RefuseBadRegistrations) {
  Open module;
  module.register_parameter("w", constant(1.0));
  EXPECT_THAT([&] { module.register_module("w", Relu()); }, fails_with<InputError>("'w'", "twice"));
  EXPECT_THAT([&] { module.register_module("a.b", Relu()); }, fails_with<InputError>("'a.b'"));
  EXPECT_THAT([&] { module.register_parameter("n", constant(1)); },
              fails_with<InputError>("'n'", "secret real"));
  EXPECT_THAT([&] { module.register_module("loop", Sequential(module)); },
              fails_with<InputError>("'loop'", "parent"));
  EXPECT_THAT([] { Sequential().push_back(nullptr); }, fails_with<InputError>("null"));
  EXPECT_THAT([] { Sequential()[0]; }, fails_with<InputError>("index 0"));
  EXPECT_THAT([] { Linear(1, 1, {.bias = false}).bias(); },
              fails_with<InputError>("without a bias"));
}

TEST_F(Modules, AShapeErrorNamesTheLayerItsPlaceAndBothShapes) {
  const auto applying = [](const Module& module, const Shape& shape) {
    return [&module, shape] { module(declared(shape)); };
  };
  EXPECT_THAT(
      applying(Sequential(Flatten(), Sequential(Linear(6, 4), Relu(), Linear(5, 1))), {7, 2, 3}),
      fails_with<ShapeError>("Sequential[1]: Sequential[2]: Linear(5, 1)", "[7, 4]", "[1, 5]"));
  EXPECT_THAT(applying(Conv2d(3, 8, 5), {2, 1, 9, 9}),
              fails_with<ShapeError>("Conv2d(3, 8, 5)", "[2, 1, 9, 9]", "[8, 3, 5, 5]"));
  EXPECT_THAT(applying(Conv2d(1, 8, 5), {2, 1, 4, 4}),
              fails_with<ShapeError>("Conv2d(1, 8, 5)", "[2, 1, 4, 4]", "[5, 5]"));
  EXPECT_THAT(applying(MaxPool2d({2, 3}), {4, 4}),
              fails_with<ShapeError>("MaxPool2d({2, 3})", "[4, 4]", "[batch, channels"));
  EXPECT_THAT(applying(AvgPool2d(3), {1, 1, 2, 2}),
              fails_with<ShapeError>("AvgPool2d(3)", "[1, 1, 2, 2]", "[3, 3]"));
  EXPECT_THAT(applying(BatchNorm(3), {4, 2}),
              fails_with<ShapeError>("BatchNorm(3)", "[4, 2]", "[batch, 3]"));
  EXPECT_THAT(applying(BatchNorm(3), {1, 3}), fails_with<ShapeError>("BatchNorm(3)", "two values"));
  EXPECT_THAT(applying(LayerNorm({2, 3}), {3, 2}),
              fails_with<ShapeError>("LayerNorm([2, 3])", "[3, 2]", "[..., 2, 3]"));
  EXPECT_THAT(applying(Flatten(), {3}), fails_with<ShapeError>("Flatten", "[3]"));
  EXPECT_THAT(applying(Softmax(2), {3}), fails_with<ShapeError>("Softmax", "[3]"));
  EXPECT_THAT(applying(Gru(2, 3), {0, 1, 2}),
              fails_with<ShapeError>("Gru(2, 3)", "[0, 1, 2]", "[steps, batch, 2]"));
  EXPECT_THAT([] { Gru(2, 3).unroll(declared({4, 1, 2}), declared({1, 3})); },
              fails_with<ShapeError>("Gru(2, 3)", "[1, 3]", "[1, 1, 3]"));
}

TEST_F(Modules, RefuseBadOptions) {
  EXPECT_THAT([] { Linear(0, 1); }, fails_with<ShapeError>("Linear(0, 1)"));
  EXPECT_THAT([] { Linear(1, 1, {.fraction_bits = 41}); },
              fails_with<InputError>("Linear(1, 1)", "41"));
  EXPECT_THAT([] { Conv2d(4, 6, 1, {.groups = 4}); }, fails_with<ShapeError>("'groups'"));
  EXPECT_THAT([] { Conv2d(4, 6, 1, {.groups = 0}); }, fails_with<ShapeError>("'groups'"));
  EXPECT_THAT([] { Conv2d(1, 1, 1, {.stride = 0})(declared({1, 1, 2, 2})); },
              fails_with<InputError>("Conv2d(1, 1, 1)", "stride"));
  EXPECT_THAT([] { BatchNorm(2, {.eps = 0}); }, fails_with<InputError>("BatchNorm(2)", "'eps'"));
  EXPECT_THAT([] { BatchNorm(2, {.momentum = 2}); }, fails_with<InputError>("'momentum'"));
  EXPECT_THAT([] { LayerNorm(Shape{}); }, fails_with<ShapeError>("LayerNorm"));
  EXPECT_THAT([] { Dropout(std::nan("")); }, fails_with<InputError>("Dropout", "'p'"));
  EXPECT_THAT([] { Gru(1, 1, {.layers = 0}); }, fails_with<InputError>("'layers'"));
  EXPECT_THAT([] { init::uniform(1, 0); }, fails_with<InputError>("'high'"));
  EXPECT_THAT([] { Linear(2, 3, {.weight_init = noise({2, 3}, 1)}); },
              fails_with<ShapeError>("Linear(2, 3): weight", "[2, 3]", "[3, 2]"));
  EXPECT_THAT([] { Linear(2, 3, {.bias_init = init::xavier_uniform()}); },
              fails_with<ShapeError>("bias", "xavier_uniform", "[3]"));
}

TEST_F(Modules, EmbeddingRefusesWhatIsNoId) {
  const Embedding table(3, 1, {.weight_init = Array({3, 1}, {5, 6, 7})});
  expect_near(table(constant(std::vector{2, 0})), {7, 5});
  EXPECT_THAT([&] { table(declared({2})); }, fails_with<InputError>("Embedding(3, 1)", "integer"));
  EXPECT_THAT([&] { open(table(ids({1, 3}))); }, fails_with<RangeError>("0 to 2"));
  EXPECT_THAT([&] { open(table(ids({-1}))); }, fails_with<RangeError>("0 to 2"));
}

TEST_F(Modules, DropoutDrawsAMaskForEachUseAndRunThatItsGradientShares) {
  const Tensor x = secret({4000}, std::vector<double>(4000, 3));
  const Dropout dropout(0.25);
  const Tensor y = dropout(x);
  Program program("drop");
  program.reveal("y", y).reveal("other", dropout(x)).reveal("slope", gradients(sum(y), {x})[0]);
  const Results results = session_.run(program);
  const std::vector<double> values = results.at("y").values();
  const auto zeros = std::ranges::count(values, 0.0);
  EXPECT_NEAR(static_cast<double>(zeros), 1000, 110);  // Four standard deviations.
  const std::vector<double> slopes = results.at("slope").values();
  for (std::size_t i = 0; i < values.size(); ++i) {
    ASSERT_NEAR(values[i], values[i] == 0 ? 0 : 4, 0x1p-16);
    ASSERT_NEAR(slopes[i], values[i] / 3, 0x1p-15);
  }
  EXPECT_NE(results.at("other"), results.at("y"));
  EXPECT_NE(session_.run(program).at("y"), results.at("y"));
}

TEST_F(Modules, BatchNormTracksEachTrainingStepAndNoEvaluation) {
  BatchNorm norm(1, {.momentum = 0.5});
  const Tensor x = secret({2, 1}, {2, 6});  // The mean is 4, and the unbiased variance 8.
  Program step("step");
  step.update(Sgd(norm.parameters()).minimize(mean(norm(x))));
  session_.run(step);
  session_.run(step);
  norm.eval();
  open(norm(x));
  expect_near(norm.running_mean(), {3});
  expect_near(norm.running_var(), {6.25});
}

TEST_F(Modules, NormalisationRefusesASpreadThatItCannotHold) {
  const LayerNorm norm({2});
  expect_near(norm(secret({2}, {-1e5, 1e5})), {-1, 1});
  EXPECT_THAT([&] { open(norm(secret({2}, {-3e5, 3e5}))); },
              fails_with<RangeError>("mpc_normalize", "scale the data down"));
}

TEST_F(Modules, OrdinaryNetworksLearnWithoutTrippingTheGuard) {
  const auto expect_learning = [&](const Module& model, const Array& features) {
    std::vector<int> classes(features.shape()[0]);
    for (std::size_t i = 0; i < classes.size(); ++i) classes[i] = static_cast<int>(i % 3);
    const Tensor loss =
        softmax_cross_entropy(model(session_.share(features, {.fraction_bits = 16})), ids(classes));
    Program step("step");
    step.update(Adam(model.parameters(), {.rate = 0.01}).minimize(loss)).reveal("loss", loss);
    const double first = session_.run(step).at("loss").item();
    session_.run(step);
    EXPECT_LT(session_.run(step).at("loss").item(), 0.95 * first);
    EXPECT_EQ(session_.cost().reruns, 0);
  };
  expect_learning(Sequential(Conv2d(1, 4, 3), BatchNorm(4), LeakyRelu(), AvgPool2d(2), Flatten(),
                             Dropout(0.05), Linear(64, 16), LayerNorm({16}), Gelu(), Linear(16, 3)),
                  noise({24, 1, 10, 10}, 4));
  std::vector<std::int64_t> tokens(120);
  for (std::size_t i = 0; i < tokens.size(); ++i) tokens[i] = static_cast<std::int64_t>(i * i % 11);
  expect_learning(
      Sequential(Embedding(11, 4), Gru(4, 8, {.batch_first = true}), Flatten(), Linear(160, 3)),
      Array({6, 20}, tokens));
}

// The greatest gap between the distribution of `values` and `cumulative`.
template <class Function>
double kolmogorov_distance(std::vector<double> values, Function cumulative) {
  std::ranges::sort(values);
  double distance = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double share = static_cast<double>(i) / static_cast<double>(values.size());
    distance = std::max(distance, std::abs(cumulative(values[i]) - share));
  }
  return distance;
}

TEST_F(Modules, InitialValuesHaveTheirDistributions) {
  // The true distribution is this far from 18,000 draws once in a thousand times.
  constexpr double far = 0.0146;
  const auto expect_uniform = [&](const Tensor& values, double limit) {
    EXPECT_LT(kolmogorov_distance(open(values), [=](double x) { return (x / limit + 1) / 2; }),
              far);
  };
  const auto expect_normal = [&](const Tensor& values, double variance) {
    const auto cumulative = [=](double x) { return std::erfc(-x / std::sqrt(2 * variance)) / 2; };
    EXPECT_LT(kolmogorov_distance(open(values), cumulative), far);
  };
  const Shape shape{100, 20, 3, 3};  // The fan-in is 180, and the fan-out 900.
  expect_uniform(init::xavier_uniform(2)(shape), 2 * std::sqrt(6.0 / 1080));
  expect_uniform(init::kaiming_uniform()(shape), std::sqrt(6.0 / 180));
  expect_uniform(init::kaiming_uniform({.negative_slope = 1, .fan_out = true})(shape),
                 std::sqrt(3.0 / 900));
  expect_normal(init::xavier_normal()(shape), 2.0 / 1080);
  expect_normal(init::kaiming_normal()(shape), 2.0 / 180);
  expect_normal(init::normal(5, 3)(shape) - 5, 9);

  expect_uniform(Linear(180, 100).weight(), 1 / std::sqrt(180));
  expect_uniform(Conv2d(40, 100, 3, {.groups = 2}).weight(), 1 / std::sqrt(180));
  expect_uniform(Gru(240, 25).state_dict().at("weight_ih_l0"), 0.2);
  expect_normal(Embedding(180, 100).weight(), 1);
}

TEST_F(Modules, StartFromAnArrayANumberOrASecret) {
  const Linear layer(2, 1, {.weight_init = secret({1, 2}, {3, 4}), .bias_init = std::vector{7}});
  expect_near(layer(secret({2}, {1, 10})), {50});
  const BatchNorm norm(2);
  expect_near(concat({norm.weight(), norm.bias(), norm.running_mean(), norm.running_var()}),
              {1, 1, 0, 0, 0, 0, 1, 1});
}

TEST_F(Modules, LossesTakeAColumnOfIdsAndAName) {
  const Tensor logits = secret({2, 2}, {0, 0, 1, 1});
  const Tensor loss = softmax_cross_entropy(logits, reshape(ids({0, 1}), {2, 1}), {.name = "loss"});
  expect_near(loss, {std::numbers::ln2});
  EXPECT_EQ(loss.name(), "loss");
  EXPECT_EQ(mse_loss(logits, logits, {.reduction = Reduction::none, .name = "each"}).name(),
            "each");
  expect_near(sigmoid_cross_entropy(secret({2}, {1e9, -1e9}), ids({0, 0}) == 0), {5e8});
}

TEST_F(Modules, LossesRefuseLabelsThatDoNotFit) {
  const Tensor logits = secret({2, 3}, {1, 2, 3, 4, 5, 6});
  EXPECT_THAT([&] { mse_loss(declared({2, 1}), declared({2})); },
              fails_with<ShapeError>("mse_loss", "[2, 1]", "[2]"));
  EXPECT_THAT([&] { mse_loss(declared({0}), declared({0})); }, fails_with<ShapeError>("mse_loss"));
  EXPECT_THAT([&] { sigmoid_cross_entropy(declared({2, 1}), declared({2})); },
              fails_with<ShapeError>("sigmoid_cross_entropy", "[2, 1]", "[2]"));
  EXPECT_THAT([&] { sigmoid_cross_entropy(logits > 0, logits); },
              fails_with<InputError>("'logits'"));
  EXPECT_THAT([&] { softmax_cross_entropy(logits, ids({0, 1, 2})); },
              fails_with<ShapeError>("softmax_cross_entropy", "[3]", "[2, 3]", "[2]"));
  EXPECT_THAT([&] { softmax_cross_entropy(declared({2, 1}), ids({0, 1})); },
              fails_with<ShapeError>("sigmoid_cross_entropy"));
  EXPECT_THAT([&] { cross_entropy(logits, declared({2})); },
              fails_with<InputError>("cross_entropy", "'labels'", "to_integer"));
  EXPECT_THAT([&] { cross_entropy(logits, constant(std::vector{0, 1})); },
              fails_with<InputError>("'labels'", "secret"));
  EXPECT_THAT([&] { open(softmax_cross_entropy(logits, ids({0, 3}))); },
              fails_with<RangeError>("0 to 2"));
}

TEST_F(Modules, CrossEntropyRefusesWhatIsNoProbabilityEvenForItsGradient) {
  const Tensor fair = secret({1, 2}, {0.5, 0.5});
  for (const Tensor& bad : {secret({1, 2}, {100, 0.5}), secret({1, 2}, {-0.5, 0.5})}) {
    EXPECT_THAT([&] { open(gradients(cross_entropy(fair, bad), {fair})[0]); },
                fails_with<RangeError>("the labels of cross_entropy"));
    EXPECT_THAT([&] { open(gradients(cross_entropy(bad, fair), {bad})[0]); },
                fails_with<RangeError>("the probabilities of cross_entropy"));
  }
  // A quotient may be this far past 1.
  expect_near(cross_entropy(secret({1, 2}, {1 + 0x3p-16, 0}), ids({0})), {0});
}

TEST_F(Modules, BinaryMetricsFollowTheConfusionMatrix) {
  // Two true positives, one false positive, three false negatives and two true negatives.
  const Tensor predicted = secret({8}, {1, 2, 3, -1, -2, -3, -4, 0}) > 0;
  const Tensor labels = ids({1, 1, 0, 1, 1, 1, 0, 0});
  expect_near(accuracy(predicted, labels), {0.5});
  expect_near(precision(predicted, labels), {2.0 / 3});
  expect_near(recall(predicted, labels == 1), {0.4});
  expect_near(f1_score(predicted, labels), {0.5});
  const Tensor none = ids({0, 0});
  for (const auto metric : {precision, recall, f1_score}) {
    EXPECT_THAT(open(metric(none, none, {})), ElementsAre(0));
  }
}

TEST_F(Modules, MetricsDescribeEachClassOrTheirMean) {
  // The predictions are 0, 0, 1, 0 and 1. Class 2 is never predicted, and class 3 never occurs.
  const Tensor scores =
      secret({5, 4}, {4, 1, 1, 1, 2, 2, 0, 0, 0, 1, 0, 0, 9, 8, 7, 6, 1, 2, 2, 2});
  const Tensor labels = ids({0, 1, 1, 2, 1});
  const MetricOptions each{.average = Average::none};
  expect_near(accuracy(scores, reshape(labels, {5, 1})), {0.6});
  expect_near(precision(scores, labels, each), {1.0 / 3, 1, 0, 0});
  expect_near(recall(scores, labels, each), {1, 2.0 / 3, 0, 0});
  expect_near(f1_score(scores, labels, each), {0.5, 0.8, 0, 0});
  expect_near(f1_score(ids({0, 0, 1, 0, 1}), labels, {.average = Average::macro, .classes = 3}),
              {1.3 / 3});
}

TEST_F(Modules, AucAndKsAgreeWithCountingEveryPairAndThreshold) {
  std::mt19937_64 random(4);
  for (const int levels : {1, 2, 5, 1000}) {
    std::vector<double> scores(60);
    std::vector<int> labels(60);
    std::array<std::vector<double>, 2> classes;
    for (std::size_t i = 0; i < scores.size(); ++i) {
      labels[i] = random() % 3 == 0 ? 1 : 0;
      scores[i] = static_cast<double>(random() % (levels + labels[i] * levels / 2)) / 4;
      classes.at(labels[i]).push_back(scores[i]);
    }
    const auto share_where = [&](int label, auto holds) {
      return static_cast<double>(std::ranges::count_if(classes.at(label), holds)) /
             static_cast<double>(classes.at(label).size());
    };
    double area = 0;
    for (const double score : classes[1]) {
      area += share_where(0, [&](double other) { return other < score; }) +
              share_where(0, [&](double other) { return other == score; }) / 2;
    }
    double gap = 0;
    for (const double threshold : scores) {
      const auto below = [&](double score) { return score <= threshold; };
      gap = std::max(gap, std::abs(share_where(0, below) - share_where(1, below)));
    }
    const Tensor shared = secret({60}, scores);
    expect_near(auc(shared, ids(labels)), {area / static_cast<double>(classes[1].size())});
    expect_near(ks_statistic(shared, ids(labels) == 1), {gap});
    expect_near(ks_statistic(shared, constant(labels)), {gap});
  }
}

TEST_F(Modules, AucAndKsNeedBothClassesAndNoOther) {
  const Tensor scores = secret({2}, {0.25, 0.5});
  for (const auto metric : {auc, ks_statistic}) {
    EXPECT_THAT([&] { open(metric(scores, ids({1, 1}), {})); },
                fails_with<RangeError>("each class"));
    EXPECT_THAT([&] { open(metric(scores, ids({0, 2}), {})); }, fails_with<RangeError>("0 to 1"));
    EXPECT_THAT([&] { metric(scores, ids({0}), {}); }, fails_with<ShapeError>("[2]", "[1]"));
  }
}

TEST_F(Modules, MetricsRefuseWhatTheyWouldMisread) {
  const Tensor labels = ids({0, 2});
  EXPECT_THAT([&] { accuracy(declared({2, 1}), labels); },
              fails_with<ShapeError>("accuracy", "[2, 1]", "logits > 0"));
  EXPECT_THAT([&] { accuracy(declared({2, 1}, Kind::bit), labels); },
              fails_with<ShapeError>("[2, 1]", "[2]"));
  EXPECT_THAT([&] { recall(labels, declared({2})); }, fails_with<InputError>("recall", "'labels'"));
  EXPECT_THAT([&] { precision(declared({2, 3}), labels); },
              fails_with<InputError>("Average::macro"));
  EXPECT_THAT([&] { f1_score(declared({2, 3}), labels, {.classes = 2}); },
              fails_with<ShapeError>("'classes'", "[2, 3]"));
  EXPECT_THAT([&] { open(precision(labels, labels)); }, fails_with<RangeError>("0 to 1"));
}

}  // namespace
}  // namespace mpc::testing
