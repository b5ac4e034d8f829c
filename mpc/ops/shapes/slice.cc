#include <fmt/format.h>

#include <algorithm>

#include "mpc/ops/builtin.h"
#include "mpc/ops/gathering.h"
#include "tercet/error.h"
#include "tercet/ops.h"

namespace mpc {
namespace {

std::int64_t number(const Node& node, std::string_view key) {
  return node.attribute<std::int64_t>(key);
}

Attributes range(std::int64_t axis, std::int64_t start, std::int64_t stop, std::int64_t step) {
  return {{"axis", axis}, {"start", start}, {"stop", stop}, {"step", step}};
}

Attributes whole_axis() { return range(0, 0, SliceOptions().stop, 1); }

Attributes with_length(Attributes attributes, std::int64_t extent) {
  attributes.emplace("extent", extent);
  return attributes;
}

// The part of `shape` that the node's range picks.
View range_view(const Node& node, const Shape& shape) {
  const std::int64_t extent = shape[number(node, "axis")];
  const auto position = [&](std::string_view key) {
    const std::int64_t given = number(node, key);
    return std::clamp<std::int64_t>(given < 0 ? given + extent : given, 0, extent);
  };
  const std::int64_t step = number(node, "step");
  if (step < 1) throw InputError(fmt::format("the step is {}, but must be at least 1", step));
  const std::int64_t span = position("stop") - position("start");
  return sliced_view(shape, number(node, "axis"), position("start"), step,
                     span > 0 ? (span - 1) / step + 1 : 0);
}

View sliced(const Node& node) { return range_view(node, node.operand(0).shape); }

std::size_t concat_blocks(const Node& node) {
  const Shape& shape = node.type.shape;
  std::size_t blocks = 1;
  for (std::size_t axis = 0; axis < axis_index(shape, number(node, "axis")); ++axis) {
    blocks *= shape.extents()[axis];
  }
  return blocks;
}

}  // namespace

const OpDef& ops::slice() {
  static const OpDef op = gathering_op<sliced>({
      .name = "mpc_slice",
      .summary = "Positions `start`, `start + step`, ... before `stop` along `axis`",
      .defaults = whole_axis(),
      .gradient =
          [](const Tensor& result, const Tensor& upstream, std::size_t) {
            const Node& node = *result.node();
            return apply(ops::pad(), {upstream},
                         with_length(node.attributes, node.operand(0).shape[number(node, "axis")]));
          },
      .examples =
          [](std::int64_t a, std::int64_t b, std::int64_t c) {
            return std::vector<OpExample>{{{{a, b}}, range(0, 1, 100, 1)},
                                          {{{a, b, c}}, range(1, 0, -1, 2)},
                                          {{{a, b}}, range(-1, -2, b, 1)},
                                          {{{a}}, range(0, 2, 1, 1)}};
          },
  });
  return op;
}

const OpDef& ops::pad() {
  static const OpDef op{
      .name = "mpc_pad",
      .summary =
          "Zeros, `extent` long on `axis`, with x where that slice is: the gradient of a slice",
      .arity = {1},
      .defaults = with_length(whole_axis(), 0),
      .infer =
          [](const Node& node) {
            const Shape& part = node.operand(0).shape;
            const Shape whole = with_extent(part, number(node, "axis"), number(node, "extent"));
            if (range_view(node, whole).shape != part) {
              throw ShapeError(fmt::format("shape {} is not that slice of shape {}",
                                           to_string(part), to_string(whole)));
            }
            return result_type(node, whole, hull(node.operand(0).bounds, exactly(0)));
          },
      .reference =
          [](const Node& node, std::span<const Array> operands) {
            return in_the_clear(node, operands, [&](const auto& x) {
              return scatter(x[0], range_view(node, node.type.shape), node.type.shape.size());
            });
          },
      .lower =
          [](Lowering& plan, const Node& node, std::span<const Wire> x) {
            return plan.pad(x[0], range_view(node, node.type.shape), node.type.shape.size());
          },
      .gradient =
          [](const Tensor& result, const Tensor& upstream, std::size_t) {
            Attributes attributes = result.node()->attributes;
            attributes.erase("extent");
            return apply(ops::slice(), {upstream}, attributes);
          },
      .examples =
          [](std::int64_t a, std::int64_t b, std::int64_t) {
            return std::vector<OpExample>{{{{a, b}}, with_length(range(0, 1, a + 1, 1), a + 3)},
                                          {{{a, b}}, with_length(range(1, 0, 2 * b, 2), 2 * b)}};
          },
  };
  return op;
}

const OpDef& ops::concat() {
  static const OpDef op{
      .name = "mpc_concat",
      .summary = "The operands end to end along `axis`",
      .arity = one_or_more,
      .defaults = {{"axis", std::int64_t{0}}},
      .infer =
          [](const Node& node) {
            const std::int64_t axis = number(node, "axis");
            const Shape& first = node.operand(0).shape;
            std::int64_t extent = 0;
            Bounds bounds = operand_bounds(node, 0);
            for (std::size_t i = 0; i < node.inputs.size(); ++i) {
              const Shape& part = node.operand(i).shape;
              if (part.rank() != first.rank() || with_extent(part, axis, first[axis]) != first) {
                throw ShapeError(
                    fmt::format("part {} has shape {}, which differs from {} off axis {}", i,
                                to_string(part), to_string(first), axis));
              }
              extent += part[axis];
              bounds = hull(bounds, operand_bounds(node, i));
            }
            return result_type(node, with_extent(first, axis, extent), bounds, Kind::bit);
          },
      .reference =
          [](const Node& node, std::span<const Array> operands) {
            return in_the_clear(node, operands, [&](const auto& x) {
              return interleave(std::span(x), concat_blocks(node));
            });
          },
      .lower = [](Lowering& plan, const Node& node,
                  std::span<const Wire> x) { return plan.interleave(x, concat_blocks(node)); },
      .gradient =
          [](const Tensor& result, const Tensor& upstream, std::size_t operand) {
            const Node& node = *result.node();
            const std::int64_t axis = number(node, "axis");
            std::int64_t start = 0;
            for (std::size_t i = 0; i < operand; ++i) start += node.operand(i).shape[axis];
            const std::int64_t stop = start + node.operand(operand).shape[axis];
            return mpc::slice(upstream, {.axis = axis, .start = start, .stop = stop});
          },
      .error_ulps = 0.5,  // A public part is rounded.
      .examples =
          [](std::int64_t a, std::int64_t b, std::int64_t c) {
            return std::vector<OpExample>{
                {{{a}}},
                {{{a, c}, {b, c}}},
                {{{2, a, c}, {2, b, c}, {2, 1, c}}, {{"axis", std::int64_t{-2}}}}};
          },
  };
  return op;
}

Tensor slice(const Tensor& x, const SliceOptions& options) {
  return apply(ops::slice(), {x}, range(options.axis, options.start, options.stop, options.step),
               options.name);
}

Tensor concat(const std::vector<Tensor>& parts, const ConcatOptions& options) {
  return apply(ops::concat(), parts, {{"axis", options.axis}}, options.name);
}

}  // namespace mpc
