#include "mpc/core/axes.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "tercet/error.h"

namespace mpc {

std::string to_string(const Ints& list) {
  std::string text;
  for (const std::int64_t item : list) text += fmt::format("{}{}", text.empty() ? "" : ", ", item);
  return fmt::format("[{}]", text);
}

std::size_t axis_index(const Shape& shape, std::int64_t axis) {
  if (axis < -shape.rank() || axis >= shape.rank()) {
    throw ShapeError(fmt::format("shape {} has no axis {}", to_string(shape), axis));
  }
  return static_cast<std::size_t>(axis < 0 ? axis + shape.rank() : axis);
}

std::vector<bool> axis_flags(const Shape& shape, const Ints& axes) {
  std::vector<bool> listed(shape.extents().size());
  for (const std::int64_t axis : axes) {
    const std::size_t index = axis_index(shape, axis);
    if (listed[index]) throw ShapeError(fmt::format("axes {} repeat an axis", to_string(axes)));
    listed[index] = true;
  }
  return listed;
}

Ints index_of(const Shape& shape, std::int64_t position) {
  Ints index = shape.extents();
  for (std::int64_t& entry : std::views::reverse(index)) {
    position /= std::exchange(entry, position % entry);
  }
  return index;
}

Shape with_extent(const Shape& shape, std::int64_t axis, std::int64_t extent) {
  Ints extents = shape.extents();
  extents[axis_index(shape, axis)] = extent;
  return extents;
}

Shape reduced_shape(const Shape& shape, const Ints& axes, bool keepdims) {
  const std::vector<bool> reduced = axis_flags(shape, axes);
  Ints extents;
  for (std::size_t axis = 0; axis < reduced.size(); ++axis) {
    if (!reduced[axis]) {
      extents.push_back(shape.extents()[axis]);
    } else if (keepdims) {
      extents.push_back(1);
    }
  }
  return extents;
}

Shape broadcast_shape(const Shape& left, const Shape& right) {
  Ints extents(std::max(left.rank(), right.rank()));
  for (std::int64_t back = 1; back <= std::ssize(extents); ++back) {
    const std::int64_t a = back <= left.rank() ? left[-back] : 1;
    const std::int64_t b = back <= right.rank() ? right[-back] : 1;
    if (a != b && a != 1 && b != 1) {
      throw ShapeError(fmt::format("shapes {} and {} do not broadcast: {} meets {} on axis -{}",
                                   to_string(left), to_string(right), a, b, back));
    }
    extents[extents.size() - back] = a == 1 ? b : a;
  }
  return extents;
}

}  // namespace mpc
