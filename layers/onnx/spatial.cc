// The ops that slide a window over [batch, channels, ...].
#include <algorithm>
#include <numeric>

#include "layers/onnx/operators.h"
#include "tercet/error.h"
#include "tercet/nn.h"

namespace mpc::onnx {
namespace {

// A window's way along one axis.
struct Sweep {
  std::int64_t extent = 1;
  std::int64_t kernel = 1;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  std::int64_t before = 0;
  std::int64_t after = 0;
  std::int64_t stops = 1;

  std::int64_t span() const { return (kernel - 1) * dilation + 1; }
  std::int64_t slack() const { return before + extent + after - span(); }
};

Ints sizes_for(const Call& call, const char* name, const Ints& otherwise, std::int64_t least) {
  Ints sizes = call.integers(name, otherwise);
  const auto plausible = [&](std::int64_t size) { return size >= least && size <= 1 << 24; };
  require(sizes.size() == otherwise.size() && std::ranges::all_of(sizes, plausible),
          std::string("its '") + name + "' do not suit its input");
  return sizes;
}

std::vector<Sweep> sweeps_of(const Call& call, const Ints& filter) {
  const std::size_t axes = filter.size();
  const Ints kernels = sizes_for(call, "kernel_shape", filter, 1);
  const Ints strides = sizes_for(call, "strides", Ints(axes, 1), 1);
  const Ints dilations = sizes_for(call, "dilations", Ints(axes, 1), 1);
  const Ints pads = sizes_for(call, "pads", Ints(2 * axes), 0);
  const std::string automatic = call.text("auto_pad", "NOTSET");
  std::vector<Sweep> sweeps;
  for (std::size_t i = 0; i < axes; ++i) {
    Sweep sweep{call[0].shape().extents().at(i + 2), kernels[i], strides[i], dilations[i]};
    if (automatic == "NOTSET") {
      sweep.before = pads[i];
      sweep.after = pads[i + axes];
    } else if (automatic != "VALID") {
      const std::int64_t last = (sweep.extent - 1) / sweep.stride * sweep.stride;
      const std::int64_t margin = std::max<std::int64_t>(last + sweep.span() - sweep.extent, 0);
      sweep.before = (margin + (automatic == "SAME_LOWER" ? 1 : 0)) / 2;
      sweep.after = margin - sweep.before;
    }
    if (sweep.slack() < 0) throw ShapeError("its window is larger than its input");
    sweep.stops = sweep.slack() / sweep.stride + 1;
    if (call.integer("ceil_mode", 0) != 0 && sweep.slack() % sweep.stride != 0 &&
        sweep.stops * sweep.stride < sweep.before + sweep.extent)
      ++sweep.stops;
    sweeps.push_back(sweep);
  }
  return sweeps;
}

Ints spatial_extents(const Tensor& x) {
  if (x.shape().rank() < 3) throw ShapeError("it needs a batch, channels and another axis");
  return {x.shape().extents().begin() + 2, x.shape().extents().end()};
}

Ints result_extents(const Tensor& x, std::int64_t channels, const std::vector<Sweep>& sweeps) {
  Ints extents{x.shape()[0], channels};
  for (const Sweep& sweep : sweeps) extents.push_back(sweep.stops);
  return extents;
}

Tensor as_images(const Tensor& x) {
  return x.shape().rank() == 3 ? reshape(x, {x.shape()[0], x.shape()[1], 1, x.shape()[2]}) : x;
}

Outputs convolved(const Call& call) {
  const Ints filter = spatial_extents(call[1]);
  require(filter.size() <= 2 && filter.size() == spatial_extents(call[0]).size(),
          "only convolutions of one or two dimensions are supported");
  require(call.integers("kernel_shape", filter) == filter, "its kernel_shape is not its filters'");
  std::vector<Sweep> sweeps = sweeps_of(call, filter);
  const Ints extents = result_extents(call[0], call[1].shape()[0], sweeps);
  if (sweeps.size() == 1) sweeps.insert(sweeps.begin(), Sweep());
  Tensor x = as_images(call[0]);
  for (const int i : {0, 1}) {
    const std::int64_t both = std::min(sweeps[i].before, sweeps[i].after);
    x = padded(x, i + 2, sweeps[i].before - both, sweeps[i].after - both, zeros(x, {}));
    sweeps[i].before = both;
  }
  Tensor y = conv2d(x, as_images(call[1]),
                    {.stride = {sweeps[0].stride, sweeps[1].stride},
                     .padding = {sweeps[0].before, sweeps[1].before},
                     .dilation = {sweeps[0].dilation, sweeps[1].dilation},
                     .groups = call.integer("group", 1)});
  if (call.has(2)) y = y + reshape(call[2], {extents[1], 1, 1});
  return {y.shape() == Shape(extents) ? y : reshape(y, extents)};
}

// Whether our own pooling ops have these windows.
bool are_plain(const std::vector<Sweep>& sweeps, bool padding_counts) {
  return sweeps.size() == 2 && std::ranges::all_of(sweeps, [&](const Sweep& sweep) {
           return sweep.dilation == 1 && sweep.before == sweep.after &&
                  sweep.before <= (padding_counts ? sweep.kernel / 2 : 0) &&
                  sweep.stops == sweep.slack() / sweep.stride + 1;
         });
}

// Pools one axis. A window's positions outside x repeat its first inside, or take no weight.
Tensor pooled_along(const Tensor& x, std::int64_t axis, const Sweep& sweep, bool greatest,
                    bool padding_counts) {
  const Shape shape{sweep.stops, sweep.kernel};
  require(shape.size() <= 1 << 24, "its windows have more than 2^24 elements along one axis");
  Ints positions;
  std::vector<double> weights;
  for (std::int64_t stop = 0; stop < sweep.stops; ++stop) {
    Ints inside;
    std::int64_t within_margins = 0;
    for (std::int64_t k = 0; k < sweep.kernel; ++k) {
      const std::int64_t at = stop * sweep.stride + k * sweep.dilation - sweep.before;
      if (at >= 0 && at < sweep.extent) inside.push_back(at);
      if (at < sweep.extent + sweep.after) ++within_margins;
    }
    require(!inside.empty() || (padding_counts && !greatest), "a window holds only padding");
    const auto count = static_cast<double>(padding_counts ? within_margins : std::ssize(inside));
    for (std::int64_t k = 0; k < sweep.kernel; ++k) {
      const bool is_inside = k < std::ssize(inside);
      positions.push_back(inside.empty() ? 0 : inside[is_inside ? k : 0]);
      weights.push_back(is_inside ? 1 / count : 0);
    }
  }
  const Tensor windows = gather(x, axis, constant(Array(shape, positions)));
  if (greatest) return max(windows, {.axes = {axis + 1}});
  Ints extents = shape.extents();
  extents.resize(windows.shape().rank() - axis, 1);
  return sum(windows * constant(Array(extents, weights)), {.axes = {axis + 1}});
}

template <bool greatest>
Outputs pooled(const Call& call) {
  Tensor x = as_secret(call[0]);
  const std::vector<Sweep> sweeps = sweeps_of(call, Ints(spatial_extents(x).size()));
  const bool padding_counts = greatest || call.integer("count_include_pad", 0) != 0;
  if (are_plain(sweeps, padding_counts)) {
    const Size2d window{sweeps[0].kernel, sweeps[1].kernel};
    const PoolOptions options{.stride = {sweeps[0].stride, sweeps[1].stride},
                              .padding = {sweeps[0].before, sweeps[1].before}};
    return {greatest ? max_pool2d(x, window, options) : avg_pool2d(x, window, options)};
  }
  for (std::int64_t i = 0; i < std::ssize(sweeps); ++i)
    x = pooled_along(x, i + 2, sweeps[i], greatest, padding_counts);
  return {x};
}

template <bool greatest>
Outputs pooled_globally(const Call& call) {
  ReduceOptions options{.axes = Ints(spatial_extents(call[0]).size()), .keepdims = true};
  std::iota(options.axes.begin(), options.axes.end(), 2);
  return {greatest ? max(call[0], options) : mean(as_secret(call[0]), options)};
}

}  // namespace

Operators spatial_operators() {
  return {
      {"AveragePool",
       {pooled<false>,
        "auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER ceil_mode count_include_pad dilations "
        "kernel_shape pads strides"}},
      {"Conv",
       {convolved,
        "auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER dilations group kernel_shape pads strides"}},
      {"GlobalAveragePool", {pooled_globally<false>}},
      {"GlobalMaxPool", {pooled_globally<true>}},
      {"MaxPool",
       {pooled<true>,
        "auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER ceil_mode dilations kernel_shape pads "
        "storage_order strides"}},
  };
}

}  // namespace mpc::onnx
