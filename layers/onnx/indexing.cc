// The ops that pick elements by their positions.
#include <algorithm>
#include <numeric>

#include "layers/onnx/operators.h"

namespace mpc::onnx {
namespace {

// Position i of the result is position source(i) of x.
Tensor rearranged(const Tensor& x, std::int64_t axis, std::int64_t extent, const auto& source) {
  require(extent >= 0 && extent <= longest_axis, "it makes an axis past 2^24 elements, or below 0");
  Ints positions(extent);
  for (std::int64_t i = 0; i < extent; ++i) positions[i] = source(i);
  return gather(x, axis, constant(positions));
}

Ints first_axes(std::size_t count) {
  Ints axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Outputs gathered(const Call& call) {
  const std::int64_t axis = call.axis(0);
  const std::int64_t extent = call[0].shape()[axis];
  Tensor positions = call[1];
  if (positions.type().bounds.low() < 0)
    positions = where(positions < 0, positions + extent, positions);
  return {gather(call[0], axis, positions)};
}

Outputs features_at(const Call& call) {
  const Tensor x = call[0].shape().rank() == 1 ? reshape(call[0], {1, -1}) : call[0];
  return {gather(x, axis_within(-1, x.shape().rank()), reshape(call[1], {-1}))};
}

Tensor sliced_backwards(const Tensor& x, const SliceOptions& part) {
  const std::int64_t extent = x.shape()[part.axis];
  if (extent == 0) return x;
  const auto within = [&](std::int64_t position, std::int64_t least) {
    return std::clamp(position < 0 ? position + extent : position, least, extent - 1);
  };
  const std::int64_t first = within(part.start, 0);
  const std::int64_t stride = -std::max(part.step, -extent);
  const std::int64_t span = std::max<std::int64_t>(first - within(part.stop, -1), 0);
  return rearranged(x, part.axis, (span + stride - 1) / stride,
                    [&](std::int64_t i) { return first - i * stride; });
}

Outputs sliced(const Call& call) {
  const Ints starts = call.list("starts", 1);
  const Ints ends = call.list("ends", 2);
  const Ints axes = call.setting("axes", 3).value_or(first_axes(starts.size())).integers();
  const Ints steps = call.setting("steps", 4).value_or(Ints(starts.size(), 1)).integers();
  require(
      ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(),
      "its lists differ in length");
  Tensor x = call[0];
  for (std::size_t i = 0; i < starts.size(); ++i) {
    const SliceOptions part{axis_within(axes[i], x.shape().rank()), starts[i], ends[i], steps[i]};
    x = part.step < 0 ? sliced_backwards(x, part) : slice(x, part);
  }
  return {x};
}

Outputs tiled(const Call& call) {
  const Ints repeats = call.known(1).integers();
  Tensor x = call[0];
  require(std::ssize(repeats) == x.shape().rank(), "it needs a count for each axis");
  for (std::int64_t axis = 0; axis < std::ssize(repeats); ++axis) {
    const std::int64_t extent = x.shape()[axis];
    if (repeats[axis] == 1) continue;
    x = rearranged(x, axis, Shape{extent, repeats[axis]}.size(),
                   [&](std::int64_t i) { return i % extent; });
  }
  return {x};
}

// Where a position outside an axis takes its value from.
std::int64_t folded_back(const std::string& mode, std::int64_t position, std::int64_t extent) {
  if (mode == "edge" || extent == 1) return std::clamp<std::int64_t>(position, 0, extent - 1);
  const std::int64_t period = mode == "wrap" ? extent : 2 * extent - 2;
  const std::int64_t phase = (position % period + period) % period;
  return phase < extent ? phase : period - phase;
}

Outputs with_margins(const Call& call) {
  Tensor x = as_number(call[0]);
  const Ints pads = call.list("pads", 1);
  const Ints axes = call.setting("axes", 3).value_or(first_axes(x.shape().rank())).integers();
  require(pads.size() == 2 * axes.size(), "it needs two margins for each axis");
  for (const std::int64_t pad : pads)
    require(pad >= -longest_axis && pad <= longest_axis, "a margin is past 2^24");
  const std::string mode = call.text("mode", "constant");
  const Tensor fill = call.has(2) ? reshape(call[2], {}) : zeros(x, {});
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::int64_t axis = axis_within(axes[i], x.shape().rank());
    const std::int64_t before = std::max<std::int64_t>(pads[i], 0);
    const std::int64_t after = std::max<std::int64_t>(pads[i + axes.size()], 0);
    if (mode == "constant") x = padded(x, axis, before, after, fill);
    const std::int64_t stop = x.shape()[axis] + pads[i + axes.size()] - after;
    require(before - pads[i] <= stop, "it cuts off more than the axis has");
    x = slice(x, {.axis = axis, .start = before - pads[i], .stop = stop});
    if (mode == "constant" || before + after == 0) continue;
    const std::int64_t extent = x.shape()[axis];
    require(extent > 0, "it has nothing to repeat");
    x = rearranged(x, axis, before + extent + after,
                   [&](std::int64_t at) { return folded_back(mode, at - before, extent); });
  }
  return {x};
}

}  // namespace

Operators indexing_operators() {
  return {
      {"ArrayFeatureExtractor", {features_at, "", 1, {1}}},
      {"Gather", {gathered, "axis", 1, {1}}},
      {"Pad", {with_margins, "mode=constant|edge|reflect|wrap pads value", 1, {1, 3}}},
      {"Slice", {sliced, "starts ends axes", 1, {1, 2, 3, 4}}},
      {"Tile", {tiled, "", 1, {1}}},
  };
}

}  // namespace mpc::onnx
