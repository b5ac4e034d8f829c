#include <fmt/format.h>

#include "layers/building.h"
#include "tercet/modules.h"

namespace mpc::layers {
namespace {

std::string linear_title(std::int64_t in_features, std::int64_t out_features) {
  return fmt::format("Linear({}, {})", in_features, out_features);
}

}  // namespace

Linear::Linear(std::int64_t in_features, std::int64_t out_features, const LinearOptions& options) {
  const StateMaker make{linear_title(in_features, out_features), "linear", options.name,
                        options.fraction_bits};
  require_sizes(make.layer, {in_features, out_features});
  const Initializer usual = fan_uniform(in_features);
  register_parameter(
      "weight", make("weight", {out_features, in_features}, options.weight_init.value_or(usual)));
  if (options.bias) {
    register_parameter("bias", make("bias", {out_features}, options.bias_init.value_or(usual)));
  }
}

Tensor Linear::forward(const Tensor& x) const {
  const Shape shape = weight().shape();
  if (x.shape().rank() == 0 || x.shape()[-1] != shape[1]) {
    refuse_input(linear_title(shape[1], shape[0]), x,
                 fmt::format("[..., {}] for a weight of shape {}", shape[1], to_string(shape)));
  }
  const Tensor product = matmul(x, transpose(weight()));
  return has_registered("bias") ? product + bias() : product;
}

}  // namespace mpc::layers
