#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "tercet/shape.h"
#include "tercet/type.h"

namespace mpc {
namespace detail {

// Eigen objects are recognised by their members and copied by logical index, inline. So this header
// needs no Eigen, and a caller's alignment flags and storage order never reach the library.
template <class T>
concept EigenMatrix = requires(const T& matrix) {
  T::IsVectorAtCompileTime;
  matrix.eval()(matrix.rows(), matrix.cols());
};

template <class T>
concept EigenTensor = requires(const T& tensor) {
  T::NumIndices;
  tensor.dimension(0);
  tensor.data();
};

template <class T>
concept Number = std::is_arithmetic_v<T>;

template <class T>
using Element = std::conditional_t<std::is_integral_v<T>, std::int64_t, double>;

[[noreturn]] void refuse_large_unsigned();

template <Number T>
Element<T> to_element(T value) {
  if constexpr (std::is_unsigned_v<T> && sizeof(T) >= sizeof(std::int64_t)) {
    if (!std::in_range<std::int64_t>(value)) refuse_large_unsigned();
  }
  return static_cast<Element<T>>(value);
}

// Calls visit(index) for each index of `shape`, in row-major order.
template <class Index, std::size_t Rank, class Visit>
void for_each_index(const Shape& shape, Visit visit) {
  std::array<Index, Rank> index{};
  for (std::int64_t left = shape.size(); left > 0; --left) {
    visit(index);
    for (std::size_t axis = Rank; axis > 0; --axis) {
      if (++index[axis - 1] < shape.extents()[axis - 1]) break;
      index[axis - 1] = 0;
    }
  }
}

}  // namespace detail

/// Numbers in the clear, in row-major order: what goes into a session and what comes out.
/// Floating-point data is real, and integer data stays exact. An array is immutable and cheap to
/// copy.
class Array {
 public:
  /// An empty vector: what a party passes for data that it does not own.
  Array();
  /// Throws ShapeError unless there is one value for each element of `shape`.
  Array(Shape shape, std::vector<double> values);
  template <std::same_as<std::int64_t> T>  // A template, so that a braced list means reals.
  Array(Shape shape, std::vector<T> values) {
    assign(std::move(shape), std::move(values));
  }

  /// A scalar.
  template <detail::Number T>
  Array(T value) {
    assign({}, std::vector{detail::to_element(value)});
  }

  /// A vector.
  template <detail::Number T>
  Array(const std::vector<T>& values) {
    std::vector<detail::Element<T>> copy;
    copy.reserve(values.size());
    for (const T value : values) copy.push_back(detail::to_element(value));
    assign({std::ssize(values)}, std::move(copy));
  }

  /// An Eigen matrix, array or expression. A compile-time vector has one axis, all else two.
  template <detail::EigenMatrix T>
  Array(const T& expression) {
    const auto& matrix = expression.eval();
    std::vector<detail::Element<typename T::Scalar>> copy;
    copy.reserve(static_cast<std::size_t>(matrix.size()));
    for (std::int64_t row = 0; row < matrix.rows(); ++row) {
      for (std::int64_t column = 0; column < matrix.cols(); ++column) {
        copy.push_back(detail::to_element(matrix(row, column)));
      }
    }
    assign(T::IsVectorAtCompileTime ? Shape{matrix.size()} : Shape{matrix.rows(), matrix.cols()},
           std::move(copy));
  }

  /// An Eigen::Tensor or TensorMap of any rank.
  template <detail::EigenTensor T>
  Array(const T& tensor) {
    std::vector<std::int64_t> extents;
    if constexpr (T::NumIndices > 0) {
      for (int axis = 0; axis < T::NumIndices; ++axis) extents.push_back(tensor.dimension(axis));
    }
    const Shape shape(std::move(extents));
    std::vector<detail::Element<std::remove_const_t<typename T::Scalar>>> copy;
    copy.reserve(static_cast<std::size_t>(shape.size()));
    detail::for_each_index<typename T::Index, T::NumIndices>(shape, [&](const auto& index) {
      copy.push_back(detail::to_element(std::apply(tensor, index)));
    });
    assign(shape, std::move(copy));
  }

  const Shape& shape() const { return shape_; }
  std::int64_t size() const { return shape_.size(); }
  Kind kind() const { return integers_ ? Kind::integer : Kind::real; }

  /// The only element. Throws ShapeError if there are more or fewer.
  double item() const;
  /// Every element as a double. Integers beyond 2^53 are rounded; integers() has them exactly.
  std::vector<double> values() const;
  /// The elements of a real array, without a copy. Throws InputError for an integer array.
  std::span<const double> reals() const&;
  std::vector<double> reals() const&&;
  /// The elements of an integer array, without a copy. Throws InputError for a real array.
  std::span<const std::int64_t> integers() const&;
  std::vector<std::int64_t> integers() const&&;
  /// The same elements in another shape of the same size.
  Array reshaped(Shape shape) const;

  /// A copy as an Eigen matrix or array, such as `to<Eigen::MatrixXd>()`. One axis makes a column.
  template <detail::EigenMatrix T>
  T to() const {
    const auto [rows, columns] = matrix_extents(T::RowsAtCompileTime, T::ColsAtCompileTime);
    T matrix;
    matrix.resize(rows, columns);
    std::size_t position = 0;
    detail::for_each_index<std::int64_t, 2>({rows, columns}, [&](const auto& index) {
      matrix(index[0], index[1]) = element<typename T::Scalar>(position++);
    });
    return matrix;
  }

  /// A copy as an Eigen::Tensor of the same rank.
  template <detail::EigenTensor T>
  T to() const {
    require_rank(T::NumIndices);
    std::array<typename T::Index, T::NumIndices> extents{};
    for (std::size_t axis = 0; axis < extents.size(); ++axis)
      extents[axis] = shape_.extents()[axis];
    auto tensor = std::make_from_tuple<T>(extents);
    std::size_t position = 0;
    detail::for_each_index<typename T::Index, T::NumIndices>(shape_, [&](const auto& index) {
      std::apply(tensor, index) = element<typename T::Scalar>(position++);
    });
    return tensor;
  }

  /// Equal kind, shape and elements.
  friend bool operator==(const Array& left, const Array& right);

 private:
  void assign(Shape shape, std::vector<double> values);
  void assign(Shape shape, std::vector<std::int64_t> values);
  void require_rank(int rank) const;
  std::pair<std::int64_t, std::int64_t> matrix_extents(int fixed_rows, int fixed_columns) const;
  [[noreturn]] static void refuse_narrowing();

  template <class T>
  T element(std::size_t position) const {
    if constexpr (std::is_integral_v<T>) {
      const std::int64_t value = integers()[position];
      if (!std::in_range<T>(value)) refuse_narrowing();
      return static_cast<T>(value);
    } else {
      return integers_ ? static_cast<T>((*integers_)[position])
                       : static_cast<T>((*reals_)[position]);
    }
  }

  Shape shape_;
  // Exactly one of the two is set.
  std::shared_ptr<const std::vector<double>> reals_;
  std::shared_ptr<const std::vector<std::int64_t>> integers_;
};

/// Prints nested lists, such as [[1, 2], [3, 4]].
std::ostream& operator<<(std::ostream& out, const Array& array);

}  // namespace mpc
