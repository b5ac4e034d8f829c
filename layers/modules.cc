#include <fmt/core.h>

#include <cmath>

#include "tercet/error.h"
#include "tercet/layers.h"

namespace mpc::layers {

Tensor Module::register_parameter(const Tensor& parameter) {
  return parameters_.emplace_back(parameter);
}

Linear::Linear(std::int64_t in_features, std::int64_t out_features, const LinearOptions& options) {
  if (in_features < 1 || out_features < 1) {
    throw ShapeError(fmt::format("Linear({}, {}): both feature counts must be at least 1",
                                 in_features, out_features));
  }
  const double limit = 1 / std::sqrt(static_cast<double>(in_features));
  const auto add_parameter = [&](std::string_view leaf, const Shape& shape) {
    const bool anonymous = options.name.empty();
    register_parameter(state(fmt::format("{}/{}", anonymous ? "linear" : options.name, leaf),
                             uniform(shape, {-limit, limit}),
                             {.fraction_bits = options.fraction_bits, .anonymous = anonymous}));
  };
  add_parameter("weight", {out_features, in_features});
  if (options.bias) add_parameter("bias", {out_features});
}

const Tensor& Linear::bias() const {
  if (parameters().size() < 2) throw InputError("this Linear layer was made without a bias");
  return parameters()[1];
}

Tensor Linear::forward(const Tensor& x) const {
  const Shape& shape = weight().shape();
  if (x.shape().rank() == 0 || x.shape()[-1] != shape[1]) {
    throw ShapeError(fmt::format("Linear({}, {}): argument 'x' has shape {}, but must end in {}",
                                 shape[1], shape[0], to_string(x.shape()), shape[1]));
  }
  const Tensor product = matmul(x, transpose(weight()));
  return parameters().size() < 2 ? product : product + bias();
}

}  // namespace mpc::layers
