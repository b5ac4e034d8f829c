#pragma once

#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <string>
#include <vector>

namespace mpc {

/// The extents of a tensor, outermost first. Shapes are always public.
class Shape {
 public:
  /// A scalar: no axes and one element.
  Shape() = default;
  /// Throws ShapeError for a negative extent, and LimitError past 2^40 elements.
  Shape(std::vector<std::int64_t> extents);
  Shape(std::initializer_list<std::int64_t> extents) : Shape(std::vector<std::int64_t>(extents)) {}

  /// The number of axes.
  std::int64_t rank() const { return static_cast<std::int64_t>(extents_.size()); }
  /// The number of elements.
  std::int64_t size() const { return size_; }
  /// The extent of one axis; -1 is the last. Throws ShapeError if there is no such axis.
  std::int64_t operator[](std::int64_t axis) const;
  /// Every extent.
  const std::vector<std::int64_t>& extents() const { return extents_; }

  friend bool operator==(const Shape&, const Shape&) = default;

 private:
  std::vector<std::int64_t> extents_;
  std::int64_t size_ = 1;
};

/// "[442, 10]".
std::string to_string(const Shape& shape);
std::ostream& operator<<(std::ostream& out, const Shape& shape);

}  // namespace mpc
