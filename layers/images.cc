#include <fmt/format.h>

#include "layers/building.h"
#include "tercet/error.h"
#include "tercet/modules.h"

namespace mpc::layers {
namespace {

std::string spelled(Size2d size) {
  return size.height == size.width ? std::to_string(size.height)
                                   : fmt::format("{{{}, {}}}", size.height, size.width);
}

std::string convolution_title(std::int64_t in_channels, std::int64_t out_channels, Size2d kernel) {
  return fmt::format("Conv2d({}, {}, {})", in_channels, out_channels, spelled(kernel));
}

Tensor pooled(std::string_view kind, decltype(max_pool2d)& pool, const Tensor& x, Size2d window,
              const PoolOptions& options) {
  const std::string layer = fmt::format("{}({})", kind, spelled(window));
  if (x.shape().rank() != 4) refuse_input(layer, x, "[batch, channels, height, width]");
  return within_layer(layer, [&] { return pool(x, window, options); });
}

}  // namespace

Conv2d::Conv2d(std::int64_t in_channels, std::int64_t out_channels, Size2d kernel,
               const Conv2dOptions& options)
    : options_{options.stride, options.padding, options.dilation, options.groups} {
  const StateMaker make{convolution_title(in_channels, out_channels, kernel), "conv2d",
                        options.name, options.fraction_bits};
  require_sizes(make.layer, {in_channels, out_channels, kernel.height, kernel.width});
  if (options.groups < 1 || in_channels % options.groups != 0 ||
      out_channels % options.groups != 0) {
    throw ShapeError(fmt::format("{}: 'groups' is {}, but must divide both channel counts",
                                 make.layer, options.groups));
  }
  const Shape shape{out_channels, in_channels / options.groups, kernel.height, kernel.width};
  const Initializer usual = fan_uniform(shape.size() / out_channels);
  register_parameter("weight", make("weight", shape, options.weight_init.value_or(usual)));
  if (options.bias) {
    register_parameter("bias", make("bias", {out_channels}, options.bias_init.value_or(usual)));
  }
}

Tensor Conv2d::forward(const Tensor& x) const {
  const Shape shape = weight().shape();
  const std::int64_t channels = shape[1] * options_.groups;
  const std::string layer = convolution_title(channels, shape[0], {shape[2], shape[3]});
  if (x.shape().rank() != 4 || x.shape()[1] != channels) {
    refuse_input(layer, x,
                 fmt::format("[batch, {}, height, width] for a weight of shape {}", channels,
                             to_string(shape)));
  }
  const Tensor product = within_layer(layer, [&] { return conv2d(x, weight(), options_); });
  return has_registered("bias") ? product + reshape(bias(), {shape[0], 1, 1}) : product;
}

Tensor MaxPool2d::forward(const Tensor& x) const {
  return pooled("MaxPool2d", max_pool2d, x, window_, options_);
}

Tensor AvgPool2d::forward(const Tensor& x) const {
  return pooled("AvgPool2d", avg_pool2d, x, window_, options_);
}

}  // namespace mpc::layers
