#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "layers/building.h"
#include "mpc/ops/neural/normalize.h"
#include "mpc/ops/precise/mixed_precision.h"
#include "mpc/ops/typing.h"
#include "tercet/error.h"
#include "tercet/math.h"
#include "tercet/modules.h"
#include "tercet/program.h"

namespace mpc::layers {
namespace {

std::string norm_title(std::int64_t channels) { return fmt::format("BatchNorm({})", channels); }
std::string norm_title(const Shape& shape) {
  return fmt::format("LayerNorm({})", to_string(shape));
}

Tensor blended(const Tensor& running, const Tensor& fresh, double momentum) {
  const int bits = running.type().fraction_bits;
  const bool rounds = fresh.type().fraction_bits == precise && bits != precise;
  const Tensor held = reshape(rounds ? to_fixed(fresh, bits) : fresh, running.shape().extents());
  return running + scale(held - running, momentum);
}

}  // namespace

BatchNorm::BatchNorm(std::int64_t channels, const BatchNormOptions& options)
    : channels_(channels), eps_(options.eps), momentum_(options.momentum) {
  StateMaker make{norm_title(channels), "batch_norm", options.name, options.fraction_bits};
  require_sizes(make.layer, {channels});
  require_option(make.layer, "eps", eps_, least_eps, 1);
  require_option(make.layer, "momentum", momentum_, 0, 1);
  if (options.affine) {
    register_parameter("weight", make("weight", {channels}, options.weight_init.value_or(1.0)));
    register_parameter("bias", make("bias", {channels}, options.bias_init.value_or(0.0)));
  }
  if (options.track_running_stats) {
    register_buffer("running_mean", make("running_mean", {channels}, 0.0));
    make.fraction_bits = mean_square_bits(options.fraction_bits);
    register_buffer("running_var", make("running_var", {channels}, 1.0));
  }
}

Tensor BatchNorm::forward(const Tensor& x) const {
  const std::string layer = norm_title(channels_);
  require_secret_number(x, layer, "x");
  const std::int64_t rank = x.shape().rank();
  if (rank < 2 || rank > 4 || x.shape()[1] != channels_) {
    refuse_input(layer, x, fmt::format("[batch, {}], with up to two more axes", channels_));
  }
  const auto per_channel = [&](const Tensor& values) {
    Ints extents(rank - 1, 1);
    extents[0] = channels_;
    return reshape(values, extents);
  };
  const bool affine = has_registered("weight");
  const bool tracks = has_registered("running_mean");

  if (tracks && !is_training()) {
    // The inverse root of a large variance would keep few digits, so its root is applied twice.
    const Tensor half = to_real(pow(running_var() + eps_, -0.25),
                                {.fraction_bits = running_mean().type().fraction_bits});
    const Tensor scaled = (x - per_channel(running_mean())) * per_channel(half) *
                          per_channel(affine ? half * weight() : half);
    return affine ? scaled + per_channel(bias()) : scaled;
  }

  const std::int64_t count = x.shape().size() / channels_;
  if (count < 2) {
    throw ShapeError(
        fmt::format("{}: the input has shape {}, but a variance needs two values for each channel: "
                    "use a larger batch, or eval()",
                    layer, to_string(x.shape())));
  }
  Ints axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  std::erase(axes, 1);
  const Tensor average = mean(x, {.axes = axes, .keepdims = true});
  const Tensor centred = x - average;
  Tensor result = normalize(centred, axes, eps_);
  if (affine) result = result * per_channel(weight()) + per_channel(bias());
  if (!tracks) return result;
  const Tensor unbiased = scale(mean_square(centred, axes),
                                static_cast<double>(count) / static_cast<double>(count - 1));
  return updating(result, {{running_mean(), blended(running_mean(), average, momentum_)},
                           {running_var(), blended(running_var(), unbiased, momentum_)}});
}

LayerNorm::LayerNorm(const Shape& shape, const LayerNormOptions& options)
    : shape_(shape), eps_(options.eps) {
  const StateMaker make{norm_title(shape), "layer_norm", options.name, options.fraction_bits};
  if (shape.rank() == 0) throw ShapeError(make.layer + ": the shape needs at least one axis");
  require_sizes(make.layer, {shape.size()});
  require_option(make.layer, "eps", eps_, least_eps, 1);
  if (options.affine) {
    register_parameter("weight", make("weight", shape, options.weight_init.value_or(1.0)));
    register_parameter("bias", make("bias", shape, options.bias_init.value_or(0.0)));
  }
}

Tensor LayerNorm::forward(const Tensor& x) const {
  require_secret_number(x, norm_title(shape_), "x");
  const Ints& last = shape_.extents();
  if (x.shape().rank() < shape_.rank() ||
      !std::equal(last.rbegin(), last.rend(), x.shape().extents().rbegin())) {
    refuse_input(norm_title(shape_), x, fmt::format("[..., {}]", fmt::join(last, ", ")));
  }
  Ints axes(last.size());
  std::iota(axes.begin(), axes.end(), x.shape().rank() - shape_.rank());
  const Tensor result = normalize(x - mean(x, {.axes = axes, .keepdims = true}), axes, eps_);
  return has_registered("weight") ? result * weight() + bias() : result;
}

}  // namespace mpc::layers
