#pragma once

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <string>
#include <vector>

#include "tercet/array.h"
#include "tercet/sources.h"
#include "tercet/tensor.h"

// Operands broadcast as in NumPy, and negative axes count from the end. A result is secret if any
// operand is, and an exact integer if all are. A secret real has the most fraction bits of its
// operands. docs/ops.md gives each op's error and cost.
namespace mpc {

/// A name for an op's result, which errors and printing show.
struct NameOptions {
  std::string name{};
};

/// Which axes to reduce.
struct ReduceOptions {
  /// All of them if empty.
  std::vector<std::int64_t> axes{};
  /// Leaves the reduced axes in place, with extent 1.
  bool keepdims = false;
  std::string name{};
};

/// x + y.
Tensor add(const Tensor& x, const Tensor& y, const NameOptions& options = {});
/// x - y. At least one must be secret.
Tensor elementwise_sub(const Tensor& x, const Tensor& y, const NameOptions& options = {});
/// x * y, element by element.
Tensor mul(const Tensor& x, const Tensor& y, const NameOptions& options = {});
/// The square of each element of a secret.
Tensor square(const Tensor& x, const NameOptions& options = {});
/// x * factor as a real, within one ulp however small or large the factor is.
Tensor scale(const Tensor& x, double factor, const NameOptions& options = {});
/// The same integers, for arithmetic modulo 2^64: sums and products that involve them wrap around
/// instead of ending in RangeError, and cost no checks.
Tensor wrapping(const Tensor& x, const NameOptions& options = {});

/// The total of a secret's elements.
Tensor sum(const Tensor& x, const ReduceOptions& options = {});
/// The element-by-element sum of secrets of one shape.
Tensor sum(const std::vector<Tensor>& terms, const NameOptions& options = {});
Tensor sum(std::initializer_list<Tensor> terms, const NameOptions& options = {});
/// The mean of a secret's elements, as a real. The mean of no elements is a ShapeError.
Tensor mean(const Tensor& x, const ReduceOptions& options = {});

struct CumsumOptions {
  std::int64_t axis = 0;
  /// From the end of the axis.
  bool reverse = false;
  std::string name{};
};
/// The running totals along one axis, each of which includes its own element.
Tensor cumsum(const Tensor& x, const CumsumOptions& options = {});

/// The matrix product, with NumPy's rules for vectors and stacks of matrices.
Tensor matmul(const Tensor& x, const Tensor& y, const NameOptions& options = {});
/// The inner product of two vectors of one length.
Tensor dot(const Tensor& x, const Tensor& y, const NameOptions& options = {});

/// The same elements in another shape. One extent may be -1, for whatever is left.
Tensor reshape(const Tensor& x, const std::vector<std::int64_t>& extents,
               const NameOptions& options = {});
/// x repeated to fill `shape`.
Tensor broadcast_to(const Tensor& x, const Shape& shape, const NameOptions& options = {});

struct TransposeOptions {
  /// Axis i of the result is axis axes[i] of x. If empty, the axes are reversed.
  std::vector<std::int64_t> axes{};
  std::string name{};
};
/// x with its axes in another order.
Tensor transpose(const Tensor& x, const TransposeOptions& options = {});

struct SliceOptions {
  std::int64_t axis = 0;
  /// As in Python: negative positions count from the end, and both are clamped to the axis.
  std::int64_t start = 0;
  std::int64_t stop = std::numeric_limits<std::int64_t>::max();
  /// At least 1.
  std::int64_t step = 1;
  std::string name{};
};
/// Part of x along one axis.
Tensor slice(const Tensor& x, const SliceOptions& options);

struct ConcatOptions {
  std::int64_t axis = 0;
  std::string name{};
};
/// The parts end to end along one axis. Their other extents must be equal.
Tensor concat(const std::vector<Tensor>& parts, const ConcatOptions& options = {});

/// The operators take secret and public tensors alike. `*` is element by element.
Tensor operator+(const Tensor& x, const Tensor& y);
Tensor operator-(const Tensor& x, const Tensor& y);
Tensor operator*(const Tensor& x, const Tensor& y);
Tensor operator-(const Tensor& x);
/// x / divisor as a real, within one ulp.
Tensor operator/(const Tensor& x, double divisor);

/// A plain number beside a tensor is a public constant.
Tensor operator+(const Tensor& x, detail::Number auto y) { return x + constant(y); }
Tensor operator+(detail::Number auto x, const Tensor& y) { return constant(x) + y; }
Tensor operator-(const Tensor& x, detail::Number auto y) { return x - constant(y); }
Tensor operator-(detail::Number auto x, const Tensor& y) { return constant(x) - y; }
Tensor operator*(const Tensor& x, detail::Number auto y) { return x * constant(y); }
Tensor operator*(detail::Number auto x, const Tensor& y) { return constant(x) * y; }

}  // namespace mpc
