#include <fmt/format.h>

#include <vector>

#include "layers/building.h"
#include "tercet/draws.h"
#include "tercet/error.h"
#include "tercet/math.h"
#include "tercet/modules.h"

namespace mpc::layers {

Tensor Relu::forward(const Tensor& x) const { return relu(x); }
Tensor Sigmoid::forward(const Tensor& x) const { return sigmoid(x); }
Tensor Tanh::forward(const Tensor& x) const { return tanh(x); }
Tensor Gelu::forward(const Tensor& x) const { return gelu(x); }

Tensor Softmax::forward(const Tensor& x) const {
  return within_layer("Softmax", [&] { return softmax(x, {.axis = axis_}); });
}

Tensor LogSoftmax::forward(const Tensor& x) const {
  return within_layer("LogSoftmax", [&] { return log_softmax(x, {.axis = axis_}); });
}

LeakyRelu::LeakyRelu(double negative_slope) : negative_slope_(negative_slope) {
  require_option("LeakyRelu", "negative_slope", negative_slope, -1e9, 1e9);
}

Tensor LeakyRelu::forward(const Tensor& x) const {
  const Tensor positive = relu(x);
  return positive + scale(x - positive, negative_slope_);
}

Dropout::Dropout(double p) : p_(p) { require_option("Dropout", "p", p, 0, 1); }

Tensor Dropout::forward(const Tensor& x) const {
  if (!is_training() || p_ == 0) return x;
  if (p_ == 1) return x * 0;
  return x * (uniform_each_run(x.shape(), {0, 1}) >= p_) / (1 - p_);
}

Tensor Flatten::forward(const Tensor& x) const {
  const std::int64_t rank = x.shape().rank();
  const auto from_start = [&](std::int64_t axis) { return axis < 0 ? axis + rank : axis; };
  const std::int64_t first = from_start(options_.start_axis);
  const std::int64_t last = from_start(options_.end_axis);
  if (first < 0 || first > last || last >= rank) {
    throw ShapeError(fmt::format("Flatten: the input has shape {}, which has no axes {} to {}",
                                 to_string(x.shape()), options_.start_axis, options_.end_axis));
  }
  std::vector<std::int64_t> extents;
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    if (axis > first && axis <= last) {
      extents.back() *= x.shape()[axis];
    } else {
      extents.push_back(x.shape()[axis]);
    }
  }
  return reshape(x, extents);
}

}  // namespace mpc::layers
