// Products of many factors, in a number of rounds that grows with the logarithm of their count.
#include <fmt/format.h>

#include <bit>

#include "mpc/core/axes.h"
#include "mpc/ops/relational/dropped_rows.h"
#include "tercet/compare.h"
#include "tercet/error.h"
#include "tercet/math.h"
#include "tercet/sources.h"

namespace mpc {
namespace {

Tensor as_factor(const Tensor& x) { return x.type().kind == Kind::bit ? to_integer(x) : x; }

Tensor ones_of_kind(const Tensor& like, const Shape& shape) {
  return broadcast_to(like.type().kind == Kind::real ? constant(1.0) : constant(1), shape);
}

}  // namespace

Tensor prod(const Tensor& x, const ReduceOptions& options) {
  const Shape& shape = x.shape();
  const std::vector<bool> reduced = options.axes.empty() ? std::vector<bool>(shape.rank(), true)
                                                         : axis_flags(shape, options.axes);
  Ints axes;
  Ints others;
  std::int64_t count = 1;
  for (std::int64_t axis = 0; axis < shape.rank(); ++axis) {
    (reduced[axis] ? axes : others).push_back(axis);
    if (reduced[axis]) count *= shape[axis];
  }
  const Shape result = reduced_shape(shape, axes, options.keepdims);
  if (count == 0) return ones_of_kind(x, result);

  axes.insert(axes.end(), others.begin(), others.end());
  Tensor rows = reshape(transpose(as_factor(x), {axes}), {count, result.size()});
  for (; count > 1; count -= count / 2) {
    // Neighbours meet, so that each product is a quotient of two running ones.
    const std::int64_t even = count - count % 2;
    rows = concat({slice(rows, {.stop = even, .step = 2}) * slice(rows, {.start = 1, .step = 2}),
                   slice(rows, {.start = even})});
  }
  return reshape(rows, result.extents(), {options.name});
}

Tensor integer_power(const Tensor& x, std::int64_t exponent) {
  if (exponent < 0 || exponent > 64) {
    throw InputError(
        fmt::format("integer_power: the exponent is {}, but must be from 0 to 64", exponent));
  }
  if (x.type().kind == Kind::real) throw InputError("integer_power: x holds reals; use pow");
  const Tensor base = as_factor(x);
  if (exponent == 0) return with_dropped_rows(ones_of_kind(base, x.shape()), kept_rows(x));
  const auto bits = static_cast<std::uint64_t>(exponent);
  Tensor product = base;
  for (std::uint64_t bit = std::bit_floor(bits) >> 1; bit > 0; bit >>= 1)
    product = (bits & bit) != 0 ? product * product * base : product * product;
  return product;
}

}  // namespace mpc
