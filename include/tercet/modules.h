#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "tercet/initializers.h"
#include "tercet/module.h"
#include "tercet/nn.h"

// The ready-made modules, with PyTorch's shapes, keys and default initial values. Parameters are
// secret. In the options of a layer that has them:
//
// - `name` calls its states NAME/weight and so on, so layers of one name share their parameters
//   within a session. A layer without a name has parameters of its own.
// - `fraction_bits` is the precision of its parameters.
// - `weight_init` and `bias_init` replace the default initial values.
//
// An accessor such as `bias()` throws InputError if the layer was made without that state.
namespace mpc::layers {

struct LinearOptions {
  bool bias = true;
  std::string name{};
  int fraction_bits = usual_fraction_bits;
  std::optional<Initializer> weight_init{};
  std::optional<Initializer> bias_init{};
};

/// x * transpose(weight) + bias over the last axis of x. Both start uniform within
/// 1 / sqrt(in_features).
class Linear : public Module {
 public:
  Linear(std::int64_t in_features, std::int64_t out_features, const LinearOptions& options = {});

  Tensor forward(const Tensor& x) const override;
  /// Shape [out_features, in_features].
  Tensor weight() const { return registered("weight"); }
  /// Shape [out_features].
  Tensor bias() const { return registered("bias"); }
};

struct Conv2dOptions {
  Size2d stride = 1;
  /// Zeros on each side.
  Size2d padding = 0;
  Size2d dilation = 1;
  /// Divides both channel counts.
  std::int64_t groups = 1;
  bool bias = true;
  std::string name{};
  int fraction_bits = usual_fraction_bits;
  std::optional<Initializer> weight_init{};
  std::optional<Initializer> bias_init{};
};

/// `conv2d` of images [batch, in_channels, height, width], plus a bias for each output channel.
/// Both parameters start uniform within 1 / sqrt(the size of one filter).
class Conv2d : public Module {
 public:
  Conv2d(std::int64_t in_channels, std::int64_t out_channels, Size2d kernel,
         const Conv2dOptions& options = {});

  Tensor forward(const Tensor& x) const override;
  /// Shape [out_channels, in_channels / groups, kernel height, kernel width].
  Tensor weight() const { return registered("weight"); }
  /// Shape [out_channels].
  Tensor bias() const { return registered("bias"); }

 private:
  ConvolutionOptions options_;
};

/// `max_pool2d` as a module.
class MaxPool2d : public Module {
 public:
  explicit MaxPool2d(Size2d window, const PoolOptions& options = {})
      : window_(window), options_(options) {}

  Tensor forward(const Tensor& x) const override;

 private:
  Size2d window_;
  PoolOptions options_;
};

/// `avg_pool2d` as a module.
class AvgPool2d : public Module {
 public:
  explicit AvgPool2d(Size2d window, const PoolOptions& options = {})
      : window_(window), options_(options) {}

  Tensor forward(const Tensor& x) const override;

 private:
  Size2d window_;
  PoolOptions options_;
};

struct BatchNormOptions {
  /// Added to the variance. From 1e-7 to 1.
  double eps = 1e-5;
  /// The weight of a new batch in the running statistics, from 0 to 1.
  double momentum = 0.1;
  /// Whether it has a weight and a bias, which start at 1 and 0.
  bool affine = true;
  /// Without running statistics, evaluation too uses those of the batch.
  bool track_running_stats = true;
  std::string name{};
  int fraction_bits = usual_fraction_bits;
  std::optional<Initializer> weight_init{};
  std::optional<Initializer> bias_init{};
};

/// Gives each channel of [batch, channels], with up to two more axes, mean 0 and variance 1, and
/// then applies its weight and bias. Training uses the statistics of the batch, and each run that
/// computes the result updates the running ones. Evaluation uses those. All of them are secret.
class BatchNorm : public Module {
 public:
  explicit BatchNorm(std::int64_t channels, const BatchNormOptions& options = {});

  Tensor forward(const Tensor& x) const override;
  /// All four have shape [channels].
  Tensor weight() const { return registered("weight"); }
  Tensor bias() const { return registered("bias"); }
  Tensor running_mean() const { return registered("running_mean"); }
  Tensor running_var() const { return registered("running_var"); }

 private:
  std::int64_t channels_;
  double eps_;
  double momentum_;
};

struct LayerNormOptions {
  /// Added to the variance. From 1e-7 to 1.
  double eps = 1e-5;
  /// Whether it has a weight and a bias, which start at 1 and 0.
  bool affine = true;
  std::string name{};
  int fraction_bits = usual_fraction_bits;
  std::optional<Initializer> weight_init{};
  std::optional<Initializer> bias_init{};
};

/// Gives the last axes of x, which have `shape`, mean 0 and variance 1, and then applies a weight
/// and a bias of that shape.
class LayerNorm : public Module {
 public:
  explicit LayerNorm(const Shape& shape, const LayerNormOptions& options = {});

  Tensor forward(const Tensor& x) const override;
  Tensor weight() const { return registered("weight"); }
  Tensor bias() const { return registered("bias"); }

 private:
  Shape shape_;
  double eps_;
};

/// In training, zeroes each element with probability p and divides the others by 1 - p. Each run
/// draws a new mask from the coin that the parties share, so the mask is public.
class Dropout : public Module {
 public:
  explicit Dropout(double p = 0.5);

  Tensor forward(const Tensor& x) const override;

 private:
  double p_;
};

struct FlattenOptions {
  std::int64_t start_axis = 1;
  /// Included.
  std::int64_t end_axis = -1;
};

/// Merges axes into one: by default, all but the first.
class Flatten : public Module {
 public:
  explicit Flatten(const FlattenOptions& options = {}) : options_(options) {}

  Tensor forward(const Tensor& x) const override;

 private:
  FlattenOptions options_;
};

struct EmbeddingOptions {
  std::string name{};
  int fraction_bits = usual_fraction_bits;
  std::optional<Initializer> weight_init{};
};

/// The row of a table for each integer id, along a new last axis. Secret ids stay secret, and so
/// each costs work for every row. An id outside the table ends the run with RangeError.
class Embedding : public Module {
 public:
  Embedding(std::int64_t rows, std::int64_t features, const EmbeddingOptions& options = {});

  Tensor forward(const Tensor& ids) const override;
  /// Shape [rows, features]. It starts standard normal.
  Tensor weight() const { return registered("weight"); }
};

struct GruOptions {
  /// How many are stacked, each reading the output of the one before.
  std::int64_t layers = 1;
  bool bias = true;
  /// Input and output are [batch, steps, features] instead of [steps, batch, features].
  bool batch_first = false;
  std::string name{};
  int fraction_bits = usual_fraction_bits;
  std::optional<Initializer> weight_init{};
  std::optional<Initializer> bias_init{};
};

/// A gated recurrent unit. Layer 0 has "weight_ih_l0", "weight_hh_l0", "bias_ih_l0" and
/// "bias_hh_l0", with rows for the reset, update and new gates in that order. All start uniform
/// within 1 / sqrt(hidden_size).
class Gru : public Module {
 public:
  struct Result {
    /// The last layer's state after each step.
    Tensor output;
    /// Each layer's state after the last step: [layers, batch, hidden_size].
    Tensor state;
  };

  Gru(std::int64_t input_size, std::int64_t hidden_size, const GruOptions& options = {});

  /// `unroll(x).output`.
  Tensor forward(const Tensor& x) const override;
  /// Reads the sequences x, from an `initial` state of shape [layers, batch, hidden_size] or zeros.
  Result unroll(const Tensor& x, const std::optional<Tensor>& initial = {}) const;

 private:
  std::int64_t layers_;
  bool batch_first_;
};

/// The functions of these names, as modules.
class Relu : public Module {
 public:
  Tensor forward(const Tensor& x) const override;
};

class Sigmoid : public Module {
 public:
  Tensor forward(const Tensor& x) const override;
};

class Tanh : public Module {
 public:
  Tensor forward(const Tensor& x) const override;
};

class Gelu : public Module {
 public:
  Tensor forward(const Tensor& x) const override;
};

class Softmax : public Module {
 public:
  explicit Softmax(std::int64_t axis = -1) : axis_(axis) {}

  Tensor forward(const Tensor& x) const override;

 private:
  std::int64_t axis_;
};

class LogSoftmax : public Module {
 public:
  explicit LogSoftmax(std::int64_t axis = -1) : axis_(axis) {}

  Tensor forward(const Tensor& x) const override;

 private:
  std::int64_t axis_;
};

/// x where it is positive, and negative_slope * x elsewhere.
class LeakyRelu : public Module {
 public:
  explicit LeakyRelu(double negative_slope = 0.01);

  Tensor forward(const Tensor& x) const override;

 private:
  double negative_slope_;
};

}  // namespace mpc::layers
