#include <fmt/format.h>

#include "mpc/graph/intervals.h"
#include "mpc/ops/broadcasting.h"
#include "mpc/ops/builtin.h"
#include "mpc/ops/exact.h"
#include "mpc/ops/products.h"
#include "tercet/compare.h"
#include "tercet/error.h"

// The ops that only fusions, gradients and optimisers build. Each means what the ops that it
// replaces mean, and takes its type, reference and gradient from them.
namespace mpc {
namespace {

using Definition = const OpDef& (*)();

template <Definition inner>
struct Unfused {
  explicit Unfused(const Node& node)
      : product(apply(inner(), {node.inputs[0], node.inputs[1]}, node.attributes)),
        total(product + node.inputs[2]),
        result(relu(total)) {
    if (total.shape() == product.shape()) return;
    throw ShapeError(fmt::format("a bias of shape {} does not broadcast to {}",
                                 to_string(node.operand(2).shape), to_string(product.shape())));
  }

  Tensor product;
  Tensor total;
  Tensor result;
};

Array evaluate(const Tensor& tensor, const std::vector<Array>& operands) {
  return tensor.node()->op->reference(*tensor.node(), operands);
}

void require_one_shape(const Node& node) {
  if (node.operand(0).shape == node.operand(1).shape) return;
  throw ShapeError(fmt::format("x has shape {}, and y {}", to_string(node.operand(0).shape),
                               to_string(node.operand(1).shape)));
}

std::vector<OpExample> matching_examples(std::int64_t a, std::int64_t b, std::int64_t) {
  return {{{{a, b}, {a, b}}}, {{{}, {}}}};
}

Tensor decayed(const Node& node) { return scale(node.inputs[0], node.attribute<double>("factor")); }

// `left` is the operand that is the left factor of stack_of's product.
template <Definition inner, MatmulStack (*stack_of)(const Node&), std::size_t left>
OpDef rectified_op(std::string_view name, std::string_view summary) {
  return {
      .name = name,
      .summary = summary,
      .arity = {3},
      .mixes_secrecy = false,
      .defaults = inner().defaults,
      .infer = [](const Node& node) { return Unfused<inner>(node).result.type(); },
      .reference =
          [](const Node& node, std::span<const Array> x) {
            const Unfused<inner> parts(node);
            return evaluate(parts.result,
                            {evaluate(parts.total, {evaluate(parts.product, {x[0], x[1]}), x[2]})});
          },
      .lower =
          [](Lowering& plan, const Node& node, std::span<const Wire> x) {
            const Tensor product = Unfused<inner>(node).product;
            // Beside a finer bias, the product must not be rounded to its own fraction bits.
            const int bits = node.type.fraction_bits;
            const Wire first =
                product.type().fraction_bits < bits ? plan.settle(x[left], bits) : x[left];
            return plan.rectified_product(first, x[1 - left], stack_of(*product.node()), x[2],
                                          operand_view(node, 2));
          },
      .gradient =
          [](const Tensor& result, const Tensor& upstream, std::size_t operand) {
            const Tensor passed = rectified_gradient(relu(result), upstream);
            if (operand == 2) return sum_to_shape(passed, result.node()->operand(2).shape);
            return inner().gradient(Unfused<inner>(*result.node()).product, passed, operand);
          },
      .error_ulps = 1,
      .examples =
          [](std::int64_t a, std::int64_t b, std::int64_t c) {
            std::vector<OpExample> examples = inner().examples(a, b, c);
            for (OpExample& example : examples) {
              const Shape& second = example.shapes[1];
              example.shapes.push_back(left == 0 ? Shape{second[-1]} : Shape{second[0], 1, 1});
            }
            return examples;
          },
  };
}

}  // namespace

const OpDef& ops::matmul_relu() {
  static const OpDef op =
      rectified_op<ops::matmul, matmul_stack, 0>("mpc_matmul_relu", "relu(matmul(x, y) + z)");
  return op;
}

const OpDef& ops::conv2d_relu() {
  static const OpDef op =
      rectified_op<ops::conv2d, conv2d_stack, 1>("mpc_conv2d_relu", "relu(conv2d(x, y) + z)");
  return op;
}

const OpDef& ops::scale_by() {
  static const OpDef op = [] {
    OpDef product = ops::mul();
    product.name = "mpc_scale_by";
    product.summary = "x times the scalar y; by a public y, without rounding x first";
    product.infer = [](const Node& node) {
      if (node.operand(1).shape.rank() == 0) return ops::mul().infer(node);
      throw ShapeError(
          fmt::format("y has shape {}, but must be a scalar", to_string(node.operand(1).shape)));
    };
    product.lower = [](Lowering& plan, const Node& node, std::span<const Wire> x) {
      const bool direct = !node.operand(1).secret && node.operand(0).kind == Kind::real;
      return direct ? plan.scale_by(x[0], x[1]) : ops::mul().lower(plan, node, x);
    };
    product.examples = [](std::int64_t a, std::int64_t b, std::int64_t) {
      return std::vector<OpExample>{{{{a, b}, {}}}, {{{}, {}}}};
    };
    return product;
  }();
  return op;
}

// The bounds of a rate are far above its usual size. With them, the products that follow would be
// planned wide, where a guard will do.
const OpDef& ops::times_rate() {
  static const OpDef op = [] {
    OpDef product = ops::scale_by();
    product.name = "mpc_times_rate";
    product.summary = "The same as mpc_scale_by, but a secret result has no bounds";
    product.infer = [](const Node& node) {
      Type type = ops::scale_by().infer(node);
      if (type.secret) type.bounds = {};
      return type;
    };
    return product;
  }();
  return op;
}

const OpDef& ops::decay() {
  static const OpDef op{
      .name = "mpc_decay",
      .summary = "x * factor + y, for a `factor` from 0 to 1",
      .arity = {2},
      .mixes_secrecy = false,
      .defaults = {{"factor", 0.9}},
      .infer =
          [](const Node& node) {
            require_one_shape(node);
            const auto factor = node.attribute<double>("factor");
            if (factor >= 0 && factor <= 1) return (decayed(node) + node.inputs[1]).type();
            throw InputError(fmt::format("the factor is {}, but must be from 0 to 1", factor));
          },
      .reference =
          [](const Node& node, std::span<const Array> x) {
            const Tensor first = decayed(node);
            return evaluate(first + node.inputs[1], {evaluate(first, {x[0]}), x[1]});
          },
      .lower =
          [](Lowering& plan, const Node& node, std::span<const Wire> x) {
            const Wire first = plan.scale(x[0], 1, 1, node.type.fraction_bits);
            return plan.decay(first, node.attribute<double>("factor"), x[1]);
          },
      .gradient =
          [](const Tensor& result, const Tensor& upstream, std::size_t operand) {
            const auto factor = result.node()->attribute<double>("factor");
            return operand == 0 ? scale(upstream, factor) : upstream;
          },
      .error_ulps = 1.25,
      .examples = matching_examples,
  };
  return op;
}

const OpDef& ops::where_positive() {
  static const OpDef op{
      .name = "mpc_where_positive",
      .summary = "y where x > 0, and 0 elsewhere",
      .arity = {2},
      .mixes_secrecy = false,
      .infer =
          [](const Node& node) {
            require_one_shape(node);
            Type type = node.operand(1);
            type.bounds = hull(held_bounds(type), exactly(0));
            type.wraps = false;
            return type;
          },
      .reference =
          [](const Node& node, std::span<const Array> operands) {
            return exact_map(node, operands,
                             [](std::span<const Exact> x) { return x[0] > 0 ? x[1] : 0; });
          },
      .lower = [](Lowering& plan, const Node&,
                  std::span<const Wire> x) { return plan.where_positive(x[0], x[1], true); },
      .gradient =
          [](const Tensor& result, const Tensor& upstream, std::size_t operand) {
            const Tensor& x = result.node()->inputs[0];
            if (operand == 0) return broadcast_to(mpc::constant(0.0), x.shape());
            return masked_gradient(result, upstream, x > 0, 1);
          },
      .examples = matching_examples,
  };
  return op;
}

}  // namespace mpc
