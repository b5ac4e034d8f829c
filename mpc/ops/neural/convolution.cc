#include <fmt/format.h>

#include <memory>

#include "mpc/ops/builtin.h"
#include "mpc/ops/cleartext.h"
#include "mpc/ops/neural/windows.h"
#include "mpc/ops/products.h"
#include "mpc/ops/typing.h"
#include "tercet/error.h"

// For each image and group, maps = filters * patches, where a column of `patches` is one window.
// The gradients are the other two products among the same three matrices:
//   patches' = transpose(filters) * maps',   filters' = maps' * transpose(patches).
// So each of the three ops computes one of images, filters and maps from the other two.
namespace mpc {
namespace {

enum class Part : std::uint8_t { images, filters, maps };

// The operands are the other two parts, in the order above.
constexpr Part operand_part(Part wanted, std::size_t operand) {
  return static_cast<Part>(operand + (operand >= static_cast<std::size_t>(wanted) ? 1 : 0));
}

struct Convolution {
  Convolution(const Node& node, Part wanted) : groups(node.attribute<std::int64_t>("groups")) {
    const Shape& first = node.operand(0).shape;
    const Shape& second = node.operand(1).shape;
    const auto refuse = [&] {
      throw ShapeError(fmt::format(
          "shapes {} and {} do not match with {} group(s): images are [batch, channels, height, "
          "width], and filters [out, channels / groups, height, width], where groups divides out",
          to_string(first), to_string(second), groups));
    };
    if (first.rank() != 4 || second.rank() != 4 || groups < 1 || groups > 1 << 20) refuse();
    const Ints size = wanted == Part::maps ? Ints{0, 0} : node.attribute<Ints>("size");
    if (size.size() != 2) refuse();
    images = wanted == Part::images ? Shape{second[0], first[1] * groups, size[0], size[1]} : first;
    filters = wanted == Part::images ? first : second;
    if (wanted == Part::filters) filters = {second[1], first[1] / groups, size[0], size[1]};

    const Windows windows(images, {filters[2], filters[3]}, node.attribute<Ints>("stride"),
                          node.attribute<Ints>("dilation"));
    maps = {images[0], filters[0], windows.count[0], windows.count[1]};
    if (images[1] != filters[1] * groups || filters[0] % groups != 0) refuse();
    if (wanted != Part::maps && second != maps) refuse();

    const std::int64_t plane = images[2] * images[3];
    patches = {{images[0], groups, filters[1], filters[2], filters[3], maps[2], maps[3]},
               {images[1] * plane, filters[1] * plane, plane, windows.element_step[0],
                windows.element_step[1], windows.window_step[0], windows.window_step[1]}};
  }

  const Shape& shape(Part part) const {
    return part == Part::images ? images : (part == Part::filters ? filters : maps);
  }

  MatmulStack stack(Part wanted) const {
    const std::int64_t batch = images[0];
    const std::int64_t outputs = filters[0] / groups;
    const std::int64_t window = filters[1] * filters[2] * filters[3];
    const std::int64_t places = maps[2] * maps[3];
    const View weights{{batch, groups, outputs, window}, {0, outputs * window, window, 1}};
    const View results = dense_view({batch, groups, outputs, places});
    const auto product = [&](const View& left, const View& right, const View& result,
                             const Ints& extents, std::int64_t terms) {
      const auto size = [](std::int64_t extent) { return static_cast<std::size_t>(extent); };
      const Placement placement{left, right, result, size(shape(wanted).size()), size(terms)};
      return MatmulStack{size(batch * groups),
                         {size(extents[0]), size(extents[1]), size(extents[2])},
                         std::make_shared<const Placement>(placement)};
    };
    if (wanted == Part::maps) {
      return product(weights, patches, results, {outputs, window, places}, window);
    }
    if (wanted == Part::images) {
      return product(reordered(weights, {0, 1, 3, 2}), results, patches, {window, outputs, places},
                     outputs * filters[2] * filters[3]);
    }
    return product(results, reordered(patches, {0, 1, 5, 6, 2, 3, 4}), weights,
                   {outputs, places, window}, batch * places);
  }

  static View reordered(const View& view, const Ints& axes) {
    Ints extents;
    Ints strides;
    for (const std::int64_t axis : axes) {
      extents.push_back(view.shape[axis]);
      strides.push_back(view.strides[axis]);
    }
    return {extents, strides};
  }

  std::int64_t groups;
  Shape images;
  Shape filters;
  Shape maps;
  View patches;
};

const OpDef& op_for(Part wanted) {
  if (wanted == Part::maps) return ops::conv2d();
  return wanted == Part::images ? ops::conv2d_input_gradient() : ops::conv2d_filter_gradient();
}

// The operand's own part, from the other operand and with `upstream` in the result's place.
template <Part wanted>
Tensor convolution_gradient(const Tensor& result, const Tensor& upstream, std::size_t operand) {
  const Node& node = *result.node();
  const Part part = operand_part(wanted, operand);
  Attributes attributes = node.attributes;
  attributes.erase("size");
  const Shape& shape = node.operand(operand).shape;
  if (part != Part::maps) attributes.emplace("size", Ints{shape[2], shape[3]});
  const Tensor& other = node.inputs[1 - operand];
  const bool upstream_first = wanted < operand_part(wanted, 1 - operand);
  return apply(op_for(part), {upstream_first ? upstream : other, upstream_first ? other : upstream},
               attributes);
}

template <Part wanted>
std::vector<OpExample> convolution_examples(std::int64_t a, std::int64_t b, std::int64_t c) {
  const auto example = [](const std::array<Shape, 3>& shapes, Attributes attributes) {
    const Shape& result = shapes[static_cast<std::size_t>(wanted)];
    if (wanted != Part::maps) attributes.emplace("size", Ints{result[2], result[3]});
    const auto shape = [&](std::size_t operand) {
      return shapes[static_cast<std::size_t>(operand_part(wanted, operand))];
    };
    return OpExample{{shape(0), shape(1)}, attributes};
  };
  return {example({Shape{a, c, b + 2, 3}, {2, c, 2, 3}, {a, 2, b + 1, 1}}, {}),
          example({Shape{c, 2, 2 * a + 2, 5}, {4, 1, 1, 2}, {c, 4, a + 1, 3}},
                  {{"stride", Ints{2, 1}}, {"dilation", Ints{1, 2}}, {"groups", std::int64_t{2}}})};
}

template <Part wanted>
OpDef convolution_op(std::string_view name, std::string_view summary) {
  Attributes defaults{
      {"stride", Ints{1, 1}}, {"dilation", Ints{1, 1}}, {"groups", std::int64_t{1}}};
  if (wanted != Part::maps) defaults.emplace("size", Ints{1, 1});
  static constexpr std::size_t left = wanted == Part::images ? 0 : 1;
  return {
      .name = name,
      .summary = summary,
      .arity = {2},
      .defaults = defaults,
      .infer =
          [](const Node& node) {
            const Convolution convolution(node, wanted);
            const Bounds term = hull(operand_bounds(node, 0) * operand_bounds(node, 1), exactly(0));
            const auto terms = static_cast<double>(convolution.stack(wanted).terms());
            return result_type(node, convolution.shape(wanted), term * exactly(terms));
          },
      .reference =
          [](const Node& node, std::span<const Array> x) {
            return product_in_the_clear(node, x[left], x[1 - left],
                                        Convolution(node, wanted).stack(wanted));
          },
      .lower =
          [](Lowering& plan, const Node& node, std::span<const Wire> x) {
            return plan.matmul(x[left], x[1 - left], Convolution(node, wanted).stack(wanted));
          },
      .gradient = convolution_gradient<wanted>,
      .error_ulps = 1,
      .examples = convolution_examples<wanted>,
  };
}

}  // namespace

MatmulStack conv2d_stack(const Node& node) {
  return Convolution(node, Part::maps).stack(Part::maps);
}

const OpDef& ops::conv2d() {
  static const OpDef op = convolution_op<Part::maps>(
      "mpc_conv2d", "The cross-correlation of images with filters, each element rounded once");
  return op;
}

const OpDef& ops::conv2d_input_gradient() {
  static const OpDef op = convolution_op<Part::images>(
      "mpc_conv2d_input_gradient",
      "The gradient for images of `size`, from the filters and the result's gradient");
  return op;
}

const OpDef& ops::conv2d_filter_gradient() {
  static const OpDef op = convolution_op<Part::filters>(
      "mpc_conv2d_filter_gradient",
      "The gradient for filters of `size`, from the images and the result's gradient");
  return op;
}

Tensor conv2d(const Tensor& x, const Tensor& filters, const ConvolutionOptions& options) {
  return apply(ops::conv2d(), {zero_padded("conv2d", x, options.padding), filters},
               {{"stride", as_ints(options.stride)},
                {"dilation", as_ints(options.dilation)},
                {"groups", options.groups}},
               options.name);
}

}  // namespace mpc
