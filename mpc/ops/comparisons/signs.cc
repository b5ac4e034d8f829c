#include <algorithm>
#include <cmath>

#include "mpc/graph/intervals.h"
#include "mpc/ops/builtin.h"
#include "mpc/ops/exact.h"
#include "mpc/ops/typing.h"
#include "tercet/compare.h"

namespace mpc {
namespace {

double sign_of(Exact x) { return x < 0 ? -1 : (x > 0 ? 1 : 0); }

// |x| = 2 relu(x) - x.
Wire lower_abs(Lowering& plan, const Node&, std::span<const Wire> operands) {
  const Expr x = Expr::operand(plan, operands, 0);
  if (x.bounds().low() >= 0) return x;
  if (x.bounds().high() <= 0) return -x;
  const Expr ulps = in_ulps(x);
  if (ulps.fraction_bits() == 0 && ulps.bounds().low() <= -0x1p63) {
    // The one result that does not fit is possible, so the planner must watch the sum.
    const Expr positive = x.relu();
    return positive + (positive - x);
  }
  return from_ulps(2 * ulps.relu().words() - ulps.words(), x.fraction_bits(),
                   size_bounds(ulps.bounds()));
}

}  // namespace

const OpDef& ops::relu() {
  static const OpDef op{
      .name = "mpc_relu",
      .summary = "max(x, 0)",
      .arity = {1},
      .infer =
          [](const Node& node) {
            const Bounds x = operand_bounds(node, 0);
            return result_type(node, node.operand(0).shape,
                               {std::max(x.low(), 0.0), std::max(x.high(), 0.0)});
          },
      .reference =
          [](const Node& node, std::span<const Array> operands) {
            return exact_map(node, operands,
                             [](std::span<const Exact> x) { return std::max<Exact>(0, x[0]); });
          },
      .lower = [](Lowering& plan, const Node&, std::span<const Wire> x) { return plan.relu(x[0]); },
      .gradient = [](const Tensor& result, const Tensor& upstream,
                     std::size_t) { return rectified_gradient(result, upstream); },
      .examples = single_examples,
  };
  return op;
}

const OpDef& ops::abs() {
  static const OpDef op{
      .name = "mpc_abs",
      .summary = "The size of x",
      .arity = {1},
      .infer =
          [](const Node& node) {
            return result_type(node, node.operand(0).shape, size_bounds(operand_bounds(node, 0)));
          },
      .reference =
          [](const Node& node, std::span<const Array> operands) {
            return exact_map(node, operands,
                             [](std::span<const Exact> x) { return std::abs(x[0]); });
          },
      .lower = lower_abs,
      .gradient =
          [](const Tensor& result, const Tensor& upstream, std::size_t) {
            const Tensor& x = result.node()->inputs[0];
            return masked_gradient(result, upstream, (x > 0) - (x < 0), 0);
          },
      .domain = "all but the integer -2^63",
      .examples = single_examples,
  };
  return op;
}

const OpDef& ops::sign() {
  static const OpDef op{
      .name = "mpc_sign",
      .summary = "-1, 0 or 1, as x is negative, zero or positive",
      .arity = {1},
      .infer =
          [](const Node& node) {
            const Bounds x = operand_bounds(node, 0);
            return result_type(node, node.operand(0).shape, {sign_of(x.low()), sign_of(x.high())});
          },
      .reference =
          [](const Node& node, std::span<const Array> operands) {
            return exact_map(node, operands,
                             [](std::span<const Exact> x) { return sign_of(x[0]); });
          },
      .lower = [](Lowering& plan, const Node&, std::span<const Wire> operands) -> Wire {
        const Expr x = comparable(Expr::operand(plan, operands, 0));
        const Expr negative = x.negative();
        return (-x).negative() - negative;
      },
      .examples = single_examples,
  };
  return op;
}

Tensor relu(const Tensor& x, const NameOptions& options) {
  return apply(ops::relu(), {x}, {}, options.name);
}

Tensor abs(const Tensor& x, const NameOptions& options) {
  return apply(ops::abs(), {x}, {}, options.name);
}

Tensor sign(const Tensor& x, const NameOptions& options) {
  return apply(ops::sign(), {x}, {}, options.name);
}

}  // namespace mpc
