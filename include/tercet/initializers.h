#pragma once

#include <concepts>
#include <functional>
#include <utility>

#include "tercet/array.h"
#include "tercet/sources.h"
#include "tercet/tensor.h"

namespace mpc::layers {

/// The first value of a parameter. Every party knows it, unless it comes from a secret tensor.
class Initializer {
 public:
  /// A secret or public tensor of the parameter's shape, or a scalar for every element.
  Initializer(const Tensor& values);
  /// The same from an Array, or from what converts to one, such as a number.
  template <std::convertible_to<Array> Values>
  Initializer(const Values& values) : Initializer(constant(values)) {}
  /// A rule that makes the values for a shape.
  explicit Initializer(std::function<Tensor(const Shape&)> rule) : rule_(std::move(rule)) {}

  /// Reals of this shape. Throws ShapeError if it cannot give them.
  Tensor operator()(const Shape& shape) const;

 private:
  std::function<Tensor(const Shape&)> rule_;
};

// Public random values, from the coin that the parties share. For a shape [out, in, ...], the
// fan-in is the size over `out`, and the fan-out is the size over `in`.
namespace init {

Initializer uniform(double low, double high);
Initializer normal(double mean = 0, double deviation = 1);

/// Mean 0 and variance gain^2 * 2 / (fan-in + fan-out).
Initializer xavier_uniform(double gain = 1);
Initializer xavier_normal(double gain = 1);

struct KaimingOptions {
  /// That of the LeakyRelu which follows; 0 for Relu.
  double negative_slope = 0;
  /// Uses the fan-out, which keeps the size of gradients instead of that of activations.
  bool fan_out = false;
};
/// Mean 0 and variance 2 / ((1 + negative_slope^2) * fan-in).
Initializer kaiming_uniform(const KaimingOptions& options = {});
Initializer kaiming_normal(const KaimingOptions& options = {});

}  // namespace init
}  // namespace mpc::layers
