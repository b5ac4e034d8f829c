#include <fmt/format.h>

#include <numeric>
#include <utility>

#include "mpc/ops/builtin.h"
#include "mpc/ops/cleartext.h"
#include "mpc/ops/products.h"
#include "mpc/ops/typing.h"
#include "tercet/error.h"
#include "tercet/ops.h"

namespace mpc {
namespace {

// All but the last two axes.
Shape stack_shape(const Shape& shape) {
  return Ints(shape.extents().begin(), shape.extents().end() - 2);
}

Shape stack_of_matrices(const Shape& stack, std::int64_t rows, std::int64_t columns) {
  Ints extents = stack.extents();
  extents.insert(extents.end(), {rows, columns});
  return extents;
}

Tensor transpose_matrices(const Tensor& x) {
  Ints axes(x.shape().rank());
  std::iota(axes.begin(), axes.end(), 0);
  std::swap(axes[axes.size() - 1], axes[axes.size() - 2]);
  return transpose(x, {.axes = axes});
}

[[noreturn]] void refuse(std::string_view function, const Tensor& x, const Tensor& y,
                         std::string_view cause) {
  throw ShapeError(fmt::format("{}: cannot multiply shapes {} and {}: {}", function,
                               to_string(x.shape()), to_string(y.shape()), cause));
}

}  // namespace

MatmulStack matmul_stack(const Node& node) {
  const Shape& x = node.operand(0).shape;
  const auto size = [](std::int64_t extent) { return static_cast<std::size_t>(extent); };
  return {size(stack_shape(x).size()), {size(x[-2]), size(x[-1]), size(node.operand(1).shape[-1])}};
}

const OpDef& ops::matmul() {
  static const OpDef op{
      .name = "mpc_matmul",
      .summary = "The products of two equal stacks of matrices, each entry rounded once",
      .arity = {2},
      .infer =
          [](const Node& node) {
            const Shape& x = node.operand(0).shape;
            const Shape& y = node.operand(1).shape;
            if (x.rank() < 2 || y.rank() < 2 || x[-1] != y[-2] ||
                stack_shape(x) != stack_shape(y)) {
              throw ShapeError(
                  fmt::format("cannot multiply shapes {} and {}", to_string(x), to_string(y)));
            }
            const Bounds term = operand_bounds(node, 0) * operand_bounds(node, 1);
            return result_type(node, with_extent(x, -1, y[-1]),
                               term * exactly(static_cast<double>(x[-1])));
          },
      .reference =
          [](const Node& node, std::span<const Array> x) {
            return product_in_the_clear(node, x[0], x[1], matmul_stack(node));
          },
      .lower = [](Lowering& plan, const Node& node,
                  std::span<const Wire> x) { return plan.matmul(x[0], x[1], matmul_stack(node)); },
      .gradient =
          [](const Tensor& result, const Tensor& upstream, std::size_t operand) {
            const std::vector<Tensor>& x = result.node()->inputs;
            return operand == 0 ? mpc::matmul(upstream, transpose_matrices(x[1]))
                                : mpc::matmul(transpose_matrices(x[0]), upstream);
          },
      .error_ulps = 1,
      .examples =
          [](std::int64_t a, std::int64_t b, std::int64_t c) {
            return std::vector<OpExample>{
                {{{a, b}, {b, c}}}, {{{1, a}, {a, 1}}}, {{{c, 2, a, b}, {c, 2, b, 3}}}};
          },
  };
  return op;
}

Tensor matmul(const Tensor& x, const Tensor& y, const NameOptions& options) {
  if (x.shape().rank() == 0 || y.shape().rank() == 0) refuse("matmul", x, y, "use * for a scalar");
  const bool x_is_vector = x.shape().rank() == 1;
  const bool y_is_vector = y.shape().rank() == 1;
  const Shape left = x_is_vector ? Shape{1, x.shape()[0]} : x.shape();
  const Shape right = y_is_vector ? Shape{y.shape()[0], 1} : y.shape();
  const std::int64_t inner = left[-1];
  if (inner != right[-2]) {
    refuse("matmul", x, y, fmt::format("{} columns meet {} rows", inner, right[-2]));
  }
  Shape stack;
  try {
    stack = broadcast_shape(stack_shape(left), stack_shape(right));
  } catch (const ShapeError&) {
    refuse("matmul", x, y, "their stacks do not broadcast");
  }

  // A whole stack times one matrix is a single taller product.
  const bool flat = right.rank() == 2;
  const Tensor a = flat ? reshape(x, {stack.size() * left[-2], inner})
                        : broadcast_to(x, stack_of_matrices(stack, left[-2], inner));
  const Tensor b = flat ? reshape(y, right.extents())
                        : broadcast_to(y, stack_of_matrices(stack, inner, right[-1]));
  Ints extents = stack.extents();
  if (!x_is_vector) extents.push_back(left[-2]);
  if (!y_is_vector) extents.push_back(right[-1]);
  const Tensor product = apply(ops::matmul(), {a, b}, {}, options.name);
  return product.shape() == Shape(extents) ? product : reshape(product, extents, options);
}

Tensor dot(const Tensor& x, const Tensor& y, const NameOptions& options) {
  if (x.shape().rank() != 1 || x.shape() != y.shape()) {
    refuse("dot", x, y, "it takes two vectors of one length");
  }
  return matmul(x, y, options);
}

}  // namespace mpc
