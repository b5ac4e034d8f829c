#include <fmt/format.h>

#include "mpc/ops/broadcasting.h"
#include "mpc/ops/builtin.h"
#include "mpc/ops/exact.h"
#include "mpc/ops/products.h"
#include "tercet/compare.h"
#include "tercet/error.h"

// The ops that only fusions build. Each means what the ops that it replaces mean, and takes its
// type, reference and gradient from them.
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
            const Tensor passed = masked_gradient(relu(result), upstream, result > 0, 0);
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

}  // namespace mpc
