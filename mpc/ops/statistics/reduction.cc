#include "mpc/ops/statistics/reduction.h"

#include <fmt/format.h>

#include <numeric>

#include "tercet/error.h"

namespace mpc {

Reduction::Reduction(const Node& node) {
  const Shape& operand = node.operand(0).shape;
  const auto& axes = node.attribute<Ints>("axes");
  shape = reduced_shape(operand, axes, node.attribute<bool>("keepdims"));
  kept = reduced_shape(operand, axes, true);
  view = broadcast_view(kept, operand);
  for (const std::int64_t axis : axes) count *= operand[axis];
}

Tensor Reduction::apply(const OpDef& op, const Tensor& x, const ReduceOptions& options) {
  Ints axes = options.axes;
  if (axes.empty()) {
    axes.resize(x.shape().rank());
    std::iota(axes.begin(), axes.end(), 0);
  }
  return mpc::apply(op, {x}, {{"axes", axes}, {"keepdims", options.keepdims}}, options.name);
}

std::vector<OpExample> Reduction::examples(std::int64_t a, std::int64_t b, std::int64_t c) {
  return {{{Shape{}}},
          {{{a, b}}, {{"axes", Ints{0, 1}}}},
          {{{a, b, c}}, {{"axes", Ints{1}}}},
          {{{a, b, c}}, {{"axes", Ints{-1, 0}}, {"keepdims", true}}}};
}

void Reduction::require_elements() const {
  if (count == 0) {
    throw ShapeError(
        fmt::format("shape {} has no elements along those axes", to_string(view.shape)));
  }
}

Tensor Reduction::spread(const Tensor& reduced) const {
  return broadcast_to(reshape(reduced, kept.extents()), view.shape);
}

}  // namespace mpc
