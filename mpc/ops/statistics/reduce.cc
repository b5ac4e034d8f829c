#include <fmt/format.h>

#include <functional>

#include "mpc/ops/broadcasting.h"
#include "mpc/ops/builtin.h"
#include "mpc/ops/cleartext.h"
#include "mpc/ops/statistics/reduction.h"
#include "mpc/ops/typing.h"
#include "tercet/error.h"
#include "tercet/ops.h"

namespace mpc {
namespace {

template <class T>
Buffer<T> total(const Node& node, const std::vector<Buffer<T>>& terms) {
  Buffer<T> sum = terms[0];
  for (std::size_t i = 1; i < terms.size(); ++i) sum = map(std::plus(), sum, terms[i]);
  return scatter(sum, Reduction(node).view, node.type.shape.size());
}

Wire lower_sum(Lowering& plan, const Node& node, std::span<const Wire> terms) {
  Wire sum = terms[0];
  for (const Wire term : terms.subspan(1)) sum = plan.add(sum, term);
  return plan.sum(sum, node.operand(0).shape, node.attribute<Ints>("axes"));
}

}  // namespace

const OpDef& ops::sum() {
  static const OpDef op{
      .name = "mpc_sum",
      .summary = "Adds its operands, which have one shape, and then sums over `axes`",
      .arity = one_or_more,
      .mixes_secrecy = false,
      .defaults = Reduction::defaults(),
      .infer =
          [](const Node& node) {
            Bounds bounds = exactly(0);
            for (std::size_t i = 0; i < node.inputs.size(); ++i) {
              if (node.operand(i).shape != node.operand(0).shape) {
                throw ShapeError(fmt::format("term {} has shape {}, and term 0 has shape {}", i,
                                             to_string(node.operand(i).shape),
                                             to_string(node.operand(0).shape)));
              }
              bounds = bounds + operand_bounds(node, i);
            }
            const Reduction reduction(node);
            return result_type(node, reduction.shape,
                               bounds * exactly(static_cast<double>(reduction.count)));
          },
      .reference =
          [](const Node& node, std::span<const Array> operands) {
            return in_the_clear(node, operands, [&](const auto& x) { return total(node, x); });
          },
      .lower = lower_sum,
      .gradient = [](const Tensor& result, const Tensor& upstream,
                     std::size_t) { return Reduction(*result.node()).spread(upstream); },
      .examples =
          [](std::int64_t a, std::int64_t b, std::int64_t c) {
            std::vector<OpExample> examples = Reduction::examples(a, b, c);
            examples.push_back({{{a, b}, {a, b}, {a, b}}});
            examples.push_back({{{a, b}, {a, b}}, {{"axes", Ints{0}}}});
            return examples;
          },
  };
  return op;
}

const OpDef& ops::mean() {
  static const OpDef op{
      .name = "mpc_mean",
      .summary = "The mean over `axes`",
      .arity = {1},
      .defaults = Reduction::defaults(),
      .infer =
          [](const Node& node) {
            const Reduction reduction(node);
            reduction.require_elements();
            return result_type(node, reduction.shape, operand_bounds(node, 0), Kind::real);
          },
      .reference =
          [](const Node& node, std::span<const Array> operands) {
            const auto count = static_cast<double>(Reduction(node).count);
            return to_array(node, map([count](double sum) { return sum / count; },
                                      total<double>(node, {real_buffer(operands[0])})));
          },
      .lower =
          [](Lowering& plan, const Node& node, std::span<const Wire> x) {
            return plan.scale(lower_sum(plan, node, x), 1,
                              static_cast<double>(Reduction(node).count), node.type.fraction_bits);
          },
      .gradient =
          [](const Tensor& result, const Tensor& upstream, std::size_t) {
            const Reduction reduction(*result.node());
            return reduction.spread(upstream / static_cast<double>(reduction.count));
          },
      .error_ulps = 1,
      .examples = [](std::int64_t a, std::int64_t b,
                     std::int64_t c) { return Reduction::examples(a + 1, b + 1, c + 1); },
  };
  return op;
}

Tensor sum(const Tensor& x, const ReduceOptions& options) {
  require_secret_number(x, "sum", "x");
  return Reduction::apply(ops::sum(), x, options);
}

Tensor sum(const std::vector<Tensor>& terms, const NameOptions& options) {
  if (terms.empty()) throw InputError("sum: the list of terms is empty");
  for (std::size_t i = 0; i < terms.size(); ++i) {
    require_secret_number(terms[i], "sum", fmt::format("terms[{}]", i));
  }
  return apply(ops::sum(), terms, {}, options.name);
}

Tensor sum(std::initializer_list<Tensor> terms, const NameOptions& options) {
  return sum(std::vector<Tensor>(terms), options);
}

Tensor mean(const Tensor& x, const ReduceOptions& options) {
  require_secret_number(x, "mean", "x");
  return Reduction::apply(ops::mean(), x, options);
}

Tensor sum_to_shape(const Tensor& gradient, const Shape& shape) {
  if (gradient.shape() == shape) return gradient;
  const std::int64_t added = gradient.shape().rank() - shape.rank();
  Ints axes;
  for (std::int64_t axis = 0; axis < gradient.shape().rank(); ++axis) {
    if (axis < added || shape[axis - added] == 1) axes.push_back(axis);
  }
  return reshape(apply(ops::sum(), {gradient}, {{"axes", axes}}), shape.extents());
}

}  // namespace mpc
