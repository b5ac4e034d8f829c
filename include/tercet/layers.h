#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tercet/ops.h"
#include "tercet/optimizers.h"
#include "tercet/program.h"
#include "tercet/tensor.h"

namespace mpc::layers {

using mpc::elementwise_sub;
using mpc::mean;
using mpc::square;
using mpc::sum;

/// (input - label)^2 for each element, with no factor 1/2 and no reduction. Both are secrets of one
/// shape: [n, 1] against [n] would broadcast into a wrong loss, and is refused.
Tensor square_error_cost(const Tensor& input, const Tensor& label, const NameOptions& options = {});

/// A layer with parameters. A subclass defines `forward`, and its gradient follows from the ops.
class Module {
 public:
  virtual ~Module() = default;

  virtual Tensor forward(const Tensor& x) const = 0;
  Tensor operator()(const Tensor& x) const { return forward(x); }
  /// The states that training changes, in the order they were registered.
  const std::vector<Tensor>& parameters() const { return parameters_; }

 protected:
  /// Adds a state to `parameters()`, and returns it.
  Tensor register_parameter(const Tensor& parameter);

 private:
  std::vector<Tensor> parameters_;
};

struct LinearOptions {
  bool bias = true;
  /// The states are NAME/weight and NAME/bias, so layers of one name share their parameters within
  /// a session. A layer without a name has parameters of its own.
  std::string name{};
  int fraction_bits = default_fraction_bits;
};

/// x * transpose(weight) + bias over the last axis of x. The parameters are secret; they start from
/// public values, uniform within 1 / sqrt(in_features).
class Linear : public Module {
 public:
  Linear(std::int64_t in_features, std::int64_t out_features, const LinearOptions& options = {});

  Tensor forward(const Tensor& x) const override;
  /// Shape [out_features, in_features].
  const Tensor& weight() const { return parameters()[0]; }
  /// Shape [out_features]. Throws InputError for a layer without one.
  const Tensor& bias() const;
};

}  // namespace mpc::layers
