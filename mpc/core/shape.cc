#include "tercet/shape.h"

#include <fmt/format.h>

#include <algorithm>
#include <ostream>
#include <utility>

#include "mpc/core/axes.h"
#include "tercet/error.h"

namespace mpc {

Shape::Shape(std::vector<std::int64_t> extents) : extents_(std::move(extents)) {
  constexpr std::int64_t most_elements = std::int64_t{1} << 40;
  std::int64_t span = 1;  // The size if no axis were empty, which bounds every stride.
  for (const std::int64_t extent : extents_) {
    if (extent < 0)
      throw ShapeError(fmt::format("shape {} has a negative extent", to_string(*this)));
    if (extent > most_elements / span) {
      throw LimitError(fmt::format("shape {} has more than 2^40 elements", to_string(*this)));
    }
    span *= std::max<std::int64_t>(extent, 1);
    size_ *= extent;
  }
}

std::int64_t Shape::operator[](std::int64_t axis) const {
  return extents_[axis_index(*this, axis)];
}

std::string to_string(const Shape& shape) { return to_string(shape.extents()); }

std::ostream& operator<<(std::ostream& out, const Shape& shape) { return out << to_string(shape); }

}  // namespace mpc
