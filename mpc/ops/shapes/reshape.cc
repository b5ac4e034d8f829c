#include <fmt/format.h>

#include <algorithm>

#include "mpc/ops/broadcasting.h"
#include "mpc/ops/builtin.h"
#include "mpc/ops/gathering.h"
#include "tercet/error.h"
#include "tercet/ops.h"

namespace mpc {
namespace {

View reshaped(const Node& node) {
  const Shape& from = node.operand(0).shape;
  Ints extents = node.attribute<Ints>("shape");
  if (const auto open = std::ranges::find(extents, -1); open != extents.end()) {
    *open = 1;
    *open = from.size() / std::max<std::int64_t>(Shape(extents).size(), 1);
  }
  const Shape to = extents;
  if (to.size() != from.size()) {
    throw ShapeError(fmt::format("the {} elements of shape {} do not fill shape {}", from.size(),
                                 to_string(from), to_string(node.attribute<Ints>("shape"))));
  }
  return dense_view(to);
}

View repeated(const Node& node) {
  const Shape& from = node.operand(0).shape;
  const Shape to = node.attribute<Ints>("shape");
  if (broadcast_shape(from, to) != to) {
    throw ShapeError(
        fmt::format("shape {} does not broadcast to {}", to_string(from), to_string(to)));
  }
  return broadcast_view(from, to);
}

View permuted(const Node& node) {
  const Shape& shape = node.operand(0).shape;
  const auto& axes = node.attribute<Ints>("axes");
  if (std::ranges::count(axis_flags(shape, axes), false) > 0) {
    throw ShapeError(
        fmt::format("axes {} must list every axis of shape {}", to_string(axes), to_string(shape)));
  }
  return transposed_view(shape, axes);
}

const Shape& operand_shape(const Tensor& result) { return result.node()->operand(0).shape; }

}  // namespace

const OpDef& ops::reshape() {
  static const OpDef op = gathering_op<reshaped>({
      .name = "mpc_reshape",
      .summary = "The same elements in another `shape`",
      .defaults = {{"shape", Ints{}}},
      .gradient =
          [](const Tensor& result, const Tensor& upstream, std::size_t) {
            return mpc::reshape(upstream, operand_shape(result).extents());
          },
      .examples =
          [](std::int64_t a, std::int64_t b, std::int64_t c) {
            return std::vector<OpExample>{{{{a, b, c}}, {{"shape", Ints{c, a * b}}}},
                                          {{{a, 2, c}}, {{"shape", Ints{2, -1}}}},
                                          {{{1, 1}}}};
          },
  });
  return op;
}

const OpDef& ops::broadcast() {
  static const OpDef op = gathering_op<repeated>({
      .name = "mpc_broadcast",
      .summary = "x repeated to fill `shape`",
      .defaults = {{"shape", Ints{}}},
      .gradient = [](const Tensor& result, const Tensor& upstream,
                     std::size_t) { return sum_to_shape(upstream, operand_shape(result)); },
      .examples =
          [](std::int64_t a, std::int64_t b, std::int64_t c) {
            return std::vector<OpExample>{{{Shape{}}, {{"shape", Ints{a, b}}}},
                                          {{{a, 1, c}}, {{"shape", Ints{2, a, b, c}}}}};
          },
  });
  return op;
}

const OpDef& ops::transpose() {
  static const OpDef op = gathering_op<permuted>({
      .name = "mpc_transpose",
      .summary = "x with its axes in the order `axes`",
      .defaults = {{"axes", Ints{}}},
      .gradient =
          [](const Tensor& result, const Tensor& upstream, std::size_t) {
            const auto& axes = result.node()->attribute<Ints>("axes");
            Ints inverse(axes.size());
            for (std::int64_t i = 0; i < std::ssize(axes); ++i) {
              inverse[axis_index(result.shape(), axes[i])] = i;
            }
            return mpc::transpose(upstream, {.axes = inverse});
          },
      .examples =
          [](std::int64_t a, std::int64_t b, std::int64_t c) {
            return std::vector<OpExample>{{{Shape{}}},
                                          {{{a, b}}, {{"axes", Ints{1, 0}}}},
                                          {{{a, b, 2, c}}, {{"axes", Ints{2, 0, -1, 1}}}}};
          },
  });
  return op;
}

Tensor reshape(const Tensor& x, const Ints& extents, const NameOptions& options) {
  if (x.shape().extents() == extents && options.name.empty()) return x;
  return apply(ops::reshape(), {x}, {{"shape", extents}}, options.name);
}

Tensor broadcast_to(const Tensor& x, const Shape& shape, const NameOptions& options) {
  if (x.shape() == shape && options.name.empty()) return x;
  return apply(ops::broadcast(), {x}, {{"shape", shape.extents()}}, options.name);
}

Tensor transpose(const Tensor& x, const TransposeOptions& options) {
  Ints axes = options.axes;
  if (axes.empty()) {
    for (std::int64_t axis = x.shape().rank(); axis-- > 0;) axes.push_back(axis);
  }
  return apply(ops::transpose(), {x}, {{"axes", axes}}, options.name);
}

}  // namespace mpc
