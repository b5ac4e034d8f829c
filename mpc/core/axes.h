#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "tercet/shape.h"

namespace mpc {

/// A list of axes, extents or strides.
using Ints = std::vector<std::int64_t>;

/// "[2, -1]".
std::string to_string(const Ints& list);

/// The position of `axis`, where -1 is the last. Throws ShapeError if there is none.
std::size_t axis_index(const Shape& shape, std::int64_t axis);

/// For each axis of `shape`, whether `axes` lists it. Throws ShapeError if it does so twice.
std::vector<bool> axis_flags(const Shape& shape, const Ints& axes);

/// The index of the element at a row-major position.
Ints index_of(const Shape& shape, std::int64_t position);

/// `shape` with one extent replaced.
Shape with_extent(const Shape& shape, std::int64_t axis, std::int64_t extent);

/// What `shape` becomes when `axes` are reduced: they go, or stay with extent 1.
Shape reduced_shape(const Shape& shape, const Ints& axes, bool keepdims);

/// The common shape under NumPy's rules. Throws ShapeError naming both if there is none.
Shape broadcast_shape(const Shape& left, const Shape& right);

}  // namespace mpc
