// The ops that read or change shapes, and those that make tensors from them.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "layers/onnx/operators.h"

namespace mpc::onnx {
namespace {

// As a Python slice takes it.
std::int64_t clamped_position(std::int64_t position, std::int64_t extent) {
  return std::clamp<std::int64_t>(position < 0 ? position + extent : position, 0, extent);
}

Outputs shape_of(const Call& call) {
  const Ints& extents = call[0].shape().extents();
  const std::int64_t rank = std::ssize(extents);
  const std::int64_t start = clamped_position(call.integer("start", 0), rank);
  const std::int64_t end = std::max(start, clamped_position(call.integer("end", rank), rank));
  return {constant(Ints(extents.begin() + start, extents.begin() + end))};
}

Outputs reshaped(const Call& call) {
  Ints extents = call.known(1).integers();
  for (std::int64_t i = 0; i < std::ssize(extents); ++i) {
    if (extents[i] == 0 && call.integer("allowzero", 0) == 0) extents[i] = call[0].shape()[i];
  }
  return {reshape(call[0], extents)};
}

Outputs flattened(const Call& call) {
  const Ints& extents = call[0].shape().extents();
  const std::int64_t rank = std::ssize(extents);
  const auto cut = extents.begin() + (call.integer("axis", 1) == rank ? rank : call.axis(1));
  return {reshape(
      call[0], {Shape(Ints(extents.begin(), cut)).size(), Shape(Ints(cut, extents.end())).size()})};
}

std::set<std::int64_t> axes_within(const Ints& axes, std::int64_t rank) {
  std::set<std::int64_t> all;
  for (const std::int64_t axis : axes)
    require(all.insert(axis_within(axis, rank)).second, "it names an axis twice");
  return all;
}

Outputs squeezed(const Call& call) {
  const Shape& shape = call[0].shape();
  const std::set<std::int64_t> axes = axes_within(call.list("axes", 1), shape.rank());
  Ints extents;
  for (std::int64_t i = 0; i < shape.rank(); ++i) {
    if (axes.empty() ? shape[i] != 1 : !axes.contains(i)) extents.push_back(shape[i]);
  }
  return {reshape(call[0], extents)};
}

Outputs unsqueezed(const Call& call) {
  const Ints axes = call.list("axes", 1);
  Ints extents = call[0].shape().extents();
  for (const std::int64_t axis : axes_within(axes, std::ssize(extents) + std::ssize(axes)))
    extents.insert(extents.begin() + axis, 1);
  return {reshape(call[0], extents)};
}

Outputs expanded(const Call& call) {
  const Tensor both = zeros(call[0], call[0].shape()) + zeros(call[0], call.known(1).integers());
  return {broadcast_to(call[0], both.shape())};
}

Outputs concatenated(const Call& call) {
  std::vector<Tensor> parts = call.all();
  for (Tensor& part : parts) part = as_number(part);
  return {concat(parts, {.axis = call.axis(std::nullopt)})};
}

Outputs pieces(const Call& call) {
  const std::int64_t axis = call.axis(0);
  const std::int64_t extent = call[0].shape()[axis];
  const auto count = static_cast<std::int64_t>(call.output_count());
  const Ints sizes = call.list("split", 1);
  require(sizes.empty() || std::ssize(sizes) == count, "it needs a size for each output");
  Outputs parts;
  std::int64_t start = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t size =
        sizes.empty() ? std::min((extent + count - 1) / count, extent - start) : sizes[i];
    require(size >= 0 && size <= extent - start, "its sizes do not add up to the axis");
    parts.push_back(slice(call[0], {.axis = axis, .start = start, .stop = start + size}));
    start += size;
  }
  require(start == extent, "its sizes do not add up to the axis");
  return parts;
}

Outputs counted(const Call& call) {
  const double steps = (call.known(1).item() - call.known(0).item()) / call.known(2).item();
  require(std::isfinite(steps) && steps < 0x1p24, "it has more than 2^24 steps");
  Ints indices(static_cast<std::size_t>(std::max(std::ceil(steps), 0.0)));
  std::iota(indices.begin(), indices.end(), 0);
  return {reshape(call[0], {}) + constant(indices) * reshape(call[2], {})};
}

}  // namespace

Operators shape_operators() {
  return {
      {"Concat", {concatenated, "axis"}},
      {"Expand", {expanded, "", 1, {1}}},
      {"Flatten", {flattened, "axis"}},
      {"Range", {counted, "stash_type", 1, {0, 1, 2}}},
      {"Reshape", {reshaped, "allowzero", 1, {1}}},
      {"Shape", {shape_of, "start end"}},
      {"Size", {[](const Call& call) -> Outputs { return {constant(call[0].shape().size())}; }}},
      {"Split", {pieces, "axis split num_outputs", SIZE_MAX, {1}}},
      {"Squeeze", {squeezed, "axes", 1, {1}}},
      {"Transpose",
       {[](const Call& call) -> Outputs {
          return {transpose(call[0], {.axes = call.integers("perm", {})})};
        },
        "perm"}},
      {"Unsqueeze", {unsqueezed, "axes", 1, {1}}},
  };
}

}  // namespace mpc::onnx
