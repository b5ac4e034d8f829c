// Holds modules, losses and optimisers against pytorch.txt, which scripts/pytorch_reference.py
// writes. Each case runs on shares, and in the clear, where only the formula can differ.

#include <gtest/gtest.h>

#include <cmath>
#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "tercet/tercet.h"

namespace mpc::testing {
namespace {

using namespace layers;
using Arrays = std::map<std::string, Array>;

std::map<std::string, Arrays> read_cases() {
  std::map<std::string, Arrays> cases;
  std::ifstream file(TERCET_PYTORCH);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with('#')) continue;
    std::istringstream words(line);
    std::string name;
    std::string key;
    std::string kind;
    std::size_t rank = 0;
    words >> name >> key >> kind >> rank;
    std::vector<std::int64_t> extents(rank);
    for (std::int64_t& extent : extents) words >> extent;
    std::vector<double> values;
    for (double value = 0; words >> value;) values.push_back(value);
    cases[name][key] =
        kind == "real" ? Array(extents, values)
                       : Array(extents, std::vector<std::int64_t>(values.begin(), values.end()));
  }
  return cases;
}

// On shares, a value may be off by absolute + relative * the largest value of its tensor.
struct Tolerance {
  double absolute = 2e-4;
  double relative = 1e-4;
};

class Replay {
 public:
  Replay(const std::string& name, bool secure, Tolerance tolerance)
      : trace_(__FILE__, __LINE__, name + (secure ? " on shares" : " in the clear")),
        session_(secure ? Session::simulate({.seed = 2}) : Session::cleartext()),
        tolerance_(secure ? tolerance : Tolerance{1e-7, 1e-6}) {
    static const std::map<std::string, Arrays> cases = read_cases();
    arrays_ = cases.at(name);
  }

  Session& session() { return session_; }
  const Array& operator[](const std::string& key) const { return arrays_.at(key); }
  Tensor share(const std::string& key) {
    return session_.share(arrays_.at(key), {.fraction_bits = 16});
  }

  void expect_near(const std::string& key, const Array& got) const {
    const Array& expected = arrays_.at(key);
    ASSERT_EQ(got.shape(), expected.shape()) << key;
    double largest = 0;
    double error = 0;
    for (std::int64_t i = 0; i < got.size(); ++i) {
      largest = std::max(largest, std::abs(expected.reals()[i]));
      error = std::max(error, std::abs(got.reals()[i] - expected.reals()[i]));
    }
    EXPECT_LE(error, tolerance_.absolute + tolerance_.relative * largest)
        << key << " is " << got << "\nand in PyTorch " << expected;
  }

  void load(const Module& module) {
    const StateDict states = module.state_dict();
    std::set<std::string> ours;
    Program program("load");
    for (const auto& [key, state] : states) {
      ours.insert(key);
      program.update(state, constant(arrays_.at("state." + key)));
    }
    EXPECT_EQ(ours, keys("state."));
    session_.run(program);
  }

  // Compares `out`, each gradient that PyTorch recorded, and each state that it changed.
  void expect_both_ways(const Tensor& out, const StateDict& variables) {
    const Tensor loss = out.shape().rank() == 0 ? out : sum(out * share("upstream"));
    Program program("both ways");
    program.reveal("out", out);
    const std::set<std::string> differentiated = keys("grad.");
    EXPECT_FALSE(differentiated.empty());
    for (const std::string& key : differentiated) {
      program.reveal("grad." + key, gradients(loss, {variables.at(key)})[0]);
    }
    const Results results = session_.run(program);
    for (const Output& output : program.outputs())
      expect_near(output.name, results.at(output.name));
    for (const std::string& key : keys("after.")) {
      expect_near("after." + key, session_.reveal(variables.at(key)));
    }
    EXPECT_EQ(session_.cost().reruns, 0);
  }

 private:
  std::set<std::string> keys(const std::string& prefix) const {
    std::set<std::string> found;
    for (const auto& [key, array] : arrays_) {
      if (key.starts_with(prefix)) found.insert(key.substr(prefix.size()));
    }
    return found;
  }

  ::testing::ScopedTrace trace_;
  Session session_;
  Tolerance tolerance_;
  Arrays arrays_;
};

void expect_module(const std::string& name, const Module& module, Tolerance tolerance = {}) {
  for (const bool secure : {false, true}) {
    Replay replay(name, secure, tolerance);
    replay.load(module);
    StateDict variables = module.state_dict();
    const Tensor x = variables.emplace("x", replay.share("x")).first->second;
    replay.expect_both_ways(module(x), variables);
  }
}

template <class Layer>
Layer evaluating(Layer layer) {
  layer.eval();
  return layer;
}

TEST(PyTorch, Linear) {
  expect_module("linear", Linear(4, 3));
  expect_module("linear_stack", Linear(3, 2, {.bias = false}));
}

TEST(PyTorch, Conv2d) {
  expect_module("conv", Conv2d(2, 3, 3));
  expect_module(
      "conv_options",
      Conv2d(
          4, 2, {2, 3},
          {.stride = {2, 1}, .padding = {1, 2}, .dilation = {1, 2}, .groups = 2, .bias = false}));
}

TEST(PyTorch, Pools) {
  expect_module("max_pool", MaxPool2d(2));
  expect_module("max_pool_ties", MaxPool2d(3, {.stride = 2, .padding = 1}));
  expect_module("avg_pool", AvgPool2d(2));
  expect_module("avg_pool_options", AvgPool2d({3, 2}, {.stride = {2, 1}, .padding = 1}));
}

TEST(PyTorch, BatchNorm) {
  expect_module("batch_norm_rows", BatchNorm(3));
  expect_module("batch_norm_sequences",
                BatchNorm(2, {.eps = 1e-3, .momentum = 0.25, .affine = false}));
  expect_module("batch_norm_images", BatchNorm(2));
  expect_module("batch_norm_untracked", evaluating(BatchNorm(2, {.track_running_stats = false})));
  expect_module("batch_norm_eval", evaluating(BatchNorm(2)));
}

TEST(PyTorch, LayerNorm) {
  expect_module("layer_norm", LayerNorm({5}));
  expect_module("layer_norm_planes", LayerNorm({2, 3}, {.eps = 1e-2, .affine = false}));
}

// The variances are about as small as eps, which is less than an ulp.
TEST(PyTorch, NormalisesANarrowSpread) {
  const Tolerance documented{.absolute = 1e-7, .relative = 5e-3};
  expect_module("batch_norm_narrow", BatchNorm(2, {.momentum = 1}), documented);
  expect_module("batch_norm_constant", BatchNorm(2), documented);
  expect_module("batch_norm_eval_narrow", evaluating(BatchNorm(2)), documented);
  expect_module("layer_norm_narrow", LayerNorm({8}), documented);
}

TEST(PyTorch, NormalisesABroadSpread) {
  expect_module("batch_norm_broad", BatchNorm(2));
  expect_module("batch_norm_eval_broad", evaluating(BatchNorm(2)), {.relative = 1e-3});
  expect_module("layer_norm_broad", LayerNorm({8}));
}

TEST(PyTorch, FlattenDropoutAndEmbedding) {
  expect_module("flatten", Flatten());
  expect_module("flatten_middle", Flatten({.end_axis = -2}));
  expect_module("dropout_eval", evaluating(Dropout(0.3)));
  expect_module("embedding", Embedding(5, 3));
}

TEST(PyTorch, Gru) {
  expect_module("gru", Gru(2, 3));
  expect_module("gru_unbiased", Gru(2, 2, {.bias = false}));
}

TEST(PyTorch, StackedGruFromAnInitialState) {
  const Gru gru(2, 3, {.layers = 2, .batch_first = true});
  for (const bool secure : {false, true}) {
    Replay replay("gru_stacked", secure, {});
    replay.load(gru);
    StateDict variables = gru.state_dict();
    for (const char* key : {"x", "initial"}) variables.emplace(key, replay.share(key));
    const auto [output, last] = gru.unroll(variables.at("x"), variables.at("initial"));
    replay.expect_both_ways(output, variables);
    replay.expect_near("last", replay.session().reveal(last));
  }
}

TEST(PyTorch, Activations) {
  expect_module("relu", Relu());
  expect_module("leaky_relu", LeakyRelu(0.2));
  expect_module("sigmoid", Sigmoid());
  expect_module("tanh", Tanh());
  expect_module("gelu", Gelu());
  expect_module("softmax", Softmax());
  expect_module("log_softmax", LogSoftmax(0));
}

TEST(PyTorch, NestedSequential) {
  expect_module("sequential", Sequential(Conv2d(1, 2, 3), BatchNorm(2), Relu(), MaxPool2d(2),
                                         Flatten(), Sequential(Linear(4, 3), Tanh())));
}

template <class Options>
void expect_loss(const std::string& name,
                 Tensor (*loss)(const Tensor&, const Tensor&, const Options&), Options options = {},
                 Tolerance tolerance = {.relative = 1e-6}) {
  const std::map<std::string, Reduction> reductions{
      {"_mean", Reduction::mean}, {"_sum", Reduction::sum}, {"_none", Reduction::none}};
  for (const auto& [suffix, reduction] : reductions) {
    options.reduction = reduction;
    for (const bool secure : {false, true}) {
      Replay replay(name + suffix, secure, tolerance);
      const Tensor x = replay.share("x");
      replay.expect_both_ways(loss(x, replay.share("y"), options), {{"x", x}});
    }
  }
}

TEST(PyTorch, MseLoss) { expect_loss("mse", mse_loss); }

TEST(PyTorch, SigmoidCrossEntropy) {
  expect_loss("sigmoid_soft", sigmoid_cross_entropy);
  expect_loss("sigmoid_extremes", sigmoid_cross_entropy, {}, {.absolute = 6e-5, .relative = 1e-6});
}

TEST(PyTorch, SoftmaxCrossEntropy) {
  expect_loss("softmax_hard", softmax_cross_entropy);
  expect_loss("softmax_extremes", softmax_cross_entropy);
  expect_loss("softmax_soft", softmax_cross_entropy);
  expect_loss("softmax_pixels", softmax_cross_entropy, {.axis = 1});
}

TEST(PyTorch, CrossEntropy) {
  expect_loss("probabilities_hard", cross_entropy);
  expect_loss("probabilities_soft", cross_entropy);
}

template <class Method, class Options>
void expect_path(const std::string& name, Options options, Tolerance tolerance = {},
                 int fraction_bits = usual_fraction_bits) {
  for (const bool secure : {false, true}) {
    Replay replay(name, secure, tolerance);
    const std::vector<double> rates = replay["rates"].values();
    const Shape shape = replay["start"].shape();
    const Tensor w = state("w", constant(replay["start"]), {.fraction_bits = fraction_bits});
    const Tensor target = input("target", shape, {.owner = 0, .fraction_bits = 16});
    options.rate = rates[0];
    const Method optimizer({w}, options);
    Program step("step");
    step.update(optimizer.minimize(scale(sum(square(w - target)), replay["factor"].item())));

    std::vector<double> path;
    for (std::size_t k = 0; k < rates.size(); ++k) {
      if (k > 0 && rates[k] != rates[k - 1]) optimizer.set_rate(replay.session(), rates[k]);
      const auto row = replay["targets"].reals().subspan(path.size(), shape.size());
      replay.session().feed(target, std::vector(row.begin(), row.end()));
      replay.session().run(step);
      for (const double value : replay.session().reveal(w).values()) path.push_back(value);
    }
    replay.expect_near("path", Array(replay["path"].shape(), path));
    EXPECT_EQ(replay.session().cost().reruns, 0);
  }
}

TEST(PyTorch, Sgd) {
  expect_path<Sgd>("sgd", SgdOptions{});
  expect_path<Sgd>("sgd_momentum", SgdOptions{.momentum = 0.9, .weight_decay = 0.1});
}

// Two ulps of velocity times rate are magnified by the rises of the rate, which come to 100, and
// then reach the parameter twice.
TEST(PyTorch, SgdFollowsASchedule) {
  expect_path<Sgd>("sgd_schedule", SgdOptions{.momentum = 0.9, .weight_decay = 0.01},
                   {.absolute = 6e-3});
}

TEST(PyTorch, Adam) {
  expect_path<Adam>("adam", AdamOptions{});
  expect_path<Adam>("adam_options",
                    AdamOptions{.beta1 = 0.5, .beta2 = 0.9, .eps = 0.1, .weight_decay = 0.2});
  expect_path<Adam>("adam_schedule", AdamOptions{});
  expect_path<Adam>("adam_large", AdamOptions{});
}

// Gradients are about 1e-4, and then 1e-5, whose squares are beyond the f + 16 bits that Adam keeps
// at the default f. Eight steps of 0.01 must stay within a tenth of one step.
TEST(PyTorch, AdamKeepsSmallGradients) {
  expect_path<Adam>("adam_small", AdamOptions{}, {.absolute = 1e-3});
  expect_path<Adam>("adam_tiny", AdamOptions{}, {.absolute = 1e-3}, 28);
}

}  // namespace
}  // namespace mpc::testing
