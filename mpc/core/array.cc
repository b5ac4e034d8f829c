#include "tercet/array.h"

#include <fmt/format.h>

#include <ostream>

#include "tercet/error.h"

namespace mpc {
namespace {

void require_size(const Shape& shape, std::int64_t size) {
  if (shape.size() != size) {
    throw ShapeError(fmt::format("shape {} needs {} values, but there are {}", to_string(shape),
                                 shape.size(), size));
  }
}

// Prints the block that starts at `position` and spans the axes from `axis` on.
void print(std::ostream& out, const Array& array, std::int64_t axis, std::size_t& position) {
  if (axis == array.shape().rank()) {
    if (array.kind() == Kind::integer) {
      out << array.integers()[position++];
    } else {
      out << array.reals()[position++];
    }
    return;
  }
  out << '[';
  for (std::int64_t i = 0; i < array.shape()[axis]; ++i) {
    if (i > 0) out << ", ";
    print(out, array, axis + 1, position);
  }
  out << ']';
}

}  // namespace

void detail::refuse_large_unsigned() {
  throw InputError("an unsigned value is 2^63 or more, which a signed 64-bit integer cannot hold");
}

void Array::refuse_narrowing() {
  throw RangeError("an element does not fit the integer type asked for: use std::int64_t");
}

Array::Array() : Array({0}, {}) {}

Array::Array(Shape shape, std::vector<double> values) {
  assign(std::move(shape), std::move(values));
}

void Array::assign(Shape shape, std::vector<double> values) {
  require_size(shape, std::ssize(values));
  shape_ = std::move(shape);
  reals_ = std::make_shared<const std::vector<double>>(std::move(values));
}

void Array::assign(Shape shape, std::vector<std::int64_t> values) {
  require_size(shape, std::ssize(values));
  shape_ = std::move(shape);
  integers_ = std::make_shared<const std::vector<std::int64_t>>(std::move(values));
}

double Array::item() const {
  if (size() != 1) {
    throw ShapeError(
        fmt::format("item() needs one element, but the array has shape {}", to_string(shape_)));
  }
  return element<double>(0);
}

std::vector<double> Array::values() const {
  if (integers_) return {integers_->begin(), integers_->end()};
  return *reals_;
}

std::span<const double> Array::reals() const& {
  if (!reals_) throw InputError("the array holds integers: use integers() or values()");
  return *reals_;
}

std::vector<double> Array::reals() const&& {
  const std::span<const double> view = reals();
  return {view.begin(), view.end()};
}

std::span<const std::int64_t> Array::integers() const& {
  if (!integers_) throw InputError("the array holds reals, not exact integers: use values()");
  return *integers_;
}

std::vector<std::int64_t> Array::integers() const&& {
  const std::span<const std::int64_t> view = integers();
  return {view.begin(), view.end()};
}

Array Array::reshaped(Shape shape) const {
  require_size(shape, size());
  Array result = *this;
  result.shape_ = std::move(shape);
  return result;
}

void Array::require_rank(int rank) const {
  if (shape_.rank() != rank) {
    throw ShapeError(
        fmt::format("shape {} does not fit an Eigen tensor of rank {}", to_string(shape_), rank));
  }
}

std::pair<std::int64_t, std::int64_t> Array::matrix_extents(int fixed_rows,
                                                            int fixed_columns) const {
  std::int64_t rows = fixed_rows == 1 ? 1 : size();
  std::int64_t columns = fixed_rows == 1 ? size() : 1;
  if (shape_.rank() == 2) {
    rows = shape_[0];
    columns = shape_[1];
  }
  // Eigen marks an extent that is chosen at run time as -1.
  if (shape_.rank() > 2 || (fixed_rows >= 0 && fixed_rows != rows) ||
      (fixed_columns >= 0 && fixed_columns != columns)) {
    throw ShapeError(
        fmt::format("shape {} does not fit this Eigen matrix type", to_string(shape_)));
  }
  return {rows, columns};
}

bool operator==(const Array& left, const Array& right) {
  if (left.shape_ != right.shape_ || left.kind() != right.kind()) return false;
  return left.reals_ ? *left.reals_ == *right.reals_ : *left.integers_ == *right.integers_;
}

std::ostream& operator<<(std::ostream& out, const Array& array) {
  std::size_t position = 0;
  print(out, array, 0, position);
  return out;
}

}  // namespace mpc
