#include "federated/stages/row_places.h"

#include <algorithm>
#include <numeric>
#include <string>

#include "mpc/graph/op_def.h"

namespace mpc::federated {
namespace {

// In place of an axis of the result.
constexpr std::int64_t reduced_axis = -1;
constexpr std::int64_t mixed_axis = -2;

std::int64_t elements_after(const Shape& shape, std::int64_t axis) {
  std::int64_t count = 1;
  while (++axis < shape.rank()) count *= shape[axis];
  return count;
}

std::int64_t axis_of(const Node& node) {
  return static_cast<std::int64_t>(
      axis_index(node.operand(0).shape, node.attribute<std::int64_t>("axis")));
}

// For each axis of an operand, the one of the result that it becomes.
Ints destinations(const Node& node, std::size_t operand) {
  const Shape& shape = node.operand(operand).shape;
  const std::int64_t lost = shape.rank() - node.type.shape.rank();
  Ints to(shape.rank());
  const bool is_table = is_one_of(node, " take ") && operand == 1;
  const bool aligns_right = is_elementwise(node) || is_one_of(node, " broadcast ") || is_table;
  std::iota(to.begin(), to.end(), aligns_right ? -lost : 0);
  const auto remove = [&](const Ints& axes, std::int64_t fate) {
    const std::vector<bool> flags = axis_flags(shape, axes);
    for (std::int64_t axis = 0, gone = 0; axis < shape.rank(); ++axis) {
      to[axis] = flags[axis] ? fate : axis - gone;
      if (flags[axis] && lost > 0) ++gone;
    }
  };
  if (is_table) {
    to[0] = mixed_axis;
  } else if (aligns_right || is_one_of(node, " take one_hot cumsum ")) {
    return to;
  } else if (is_one_of(node, " transpose ")) {
    const auto& axes = node.attribute<Ints>("axes");
    for (std::int64_t i = 0; i < std::ssize(axes); ++i) to[axis_index(shape, axes[i])] = i;
  } else if (is_one_of(node, " sum mean mean_square min max argmin argmax ")) {
    remove(node.attribute<Ints>("axes"), reduced_axis);
  } else if (is_one_of(node, " normalize ")) {
    remove(node.attribute<Ints>("axes"), mixed_axis);
  } else if (is_one_of(node,
                       " slice pad concat softmax log_softmax cross_entropy "
                       "softmax_cross_entropy ")) {
    remove({axis_of(node)}, mixed_axis);
  } else if (is_one_of(node, " matmul ")) {
    to[to.size() - 1 - operand] = reduced_axis;
  } else {
    const bool keeps_images = is_one_of(node, " conv2d max_pool2d ") && operand == 0;
    std::fill(to.begin() + (keeps_images ? 1 : 0), to.end(), mixed_axis);
  }
  return to;
}

RowFate sliced_rows(const Node& node, RowPlaces places) {
  const std::int64_t axis = axis_of(node);
  const std::int64_t start = node.attribute<std::int64_t>("start");
  places.first += places.step * std::clamp<std::int64_t>(start < 0 ? start + places.count : start,
                                                         0, places.count);
  places.count = node.type.shape[axis];
  if (places.count > 1) {
    places.step *= node.attribute<std::int64_t>("step");
    return {RowFate::Kind::kept, places};
  }
  if (places.first == 0 || places.count == 0) return {RowFate::Kind::dropped};
  return {RowFate::Kind::kept, {places.length, places.first, 1, 1, 1}};
}

}  // namespace

bool runs_along(const RowPlaces& places, const Shape& shape, std::int64_t axis) {
  const std::int64_t inner = elements_after(shape, axis);
  return shape[axis] > 1 && places.count > 1 && inner % (places.stride * places.count) != 0 &&
         places.stride % (inner * shape[axis]) != 0;
}

// After a reshape the rows may run along several axes, which must then stay together.
RowFate fate_of_rows(const Node& node, std::size_t operand, const RowPlaces& places) {
  if (places.count <= 1 || is_one_of(node, " reshape ")) return {RowFate::Kind::kept, places};
  const Shape& shape = node.operand(operand).shape;
  const Ints to = destinations(node, operand);
  std::optional<RowFate> fate;
  for (std::int64_t axis = 0; axis < shape.rank(); ++axis) {
    if (!runs_along(places, shape, axis)) continue;
    const std::int64_t inner = elements_after(shape, axis);
    if (to[axis] == mixed_axis) {
      const bool is_row_axis = places.stride == inner && places.count == shape[axis];
      return is_row_axis && is_one_of(node, " slice ") ? sliced_rows(node, places) : RowFate{};
    }
    const bool reduces = to[axis] == reduced_axis;
    RowFate along{reduces ? RowFate::Kind::reduced : RowFate::Kind::kept, places};
    if (!reduces || is_one_of(node, " matmul ")) {
      const std::int64_t scaled =
          places.stride * (reduces ? 1 : elements_after(node.type.shape, to[axis]));
      if (scaled % inner != 0) return {};
      along.places.stride = scaled / inner;
    }
    if (fate && (fate->kind != along.kind || fate->places != along.places)) return {};
    fate = along;
  }
  return fate.value_or(RowFate{});
}

}  // namespace mpc::federated
