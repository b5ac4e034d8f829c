#include <algorithm>

#include "mpc/core/encoding.h"
#include "mpc/ops/builtin.h"
#include "mpc/ops/comparisons/extrema.h"
#include "mpc/ops/exact.h"
#include "mpc/ops/typing.h"
#include "tercet/compare.h"

namespace mpc {
namespace {

constexpr std::string_view must_fit = "operands that fit the result's type";

// An operand of a minimum or maximum, in the result's type. Public reals that would lose against
// every value of that type, such as 1e300 for "no limit", become the end of its range.
Expr contender(Extreme which, Lowering& plan, const Node& node, std::span<const Wire> operands,
               std::size_t index) {
  const int bits = node.type.fraction_bits;
  const Bounds range = computable(bits);
  Expr x = Expr::broadcast(plan, node, operands, index);
  if (!x.secret() && bits > 0) {
    if (which == Extreme::least && x.bounds().low() > range.high()) x = x.number(range.high());
    if (which == Extreme::greatest && x.bounds().high() < range.low()) x = x.number(range.low());
  }
  return x.settle(bits);
}

template <Extreme which>
OpDef pairwise(std::string_view name, std::string_view summary) {
  return {
      .name = name,
      .summary = summary,
      .arity = {2},
      .infer =
          [](const Node& node) {
            return result_type(
                node, common_shape(node),
                extreme_bounds(which, operand_bounds(node, 0), operand_bounds(node, 1)), Kind::bit);
          },
      .reference =
          [](const Node& node, std::span<const Array> operands) {
            return exact_map(node, operands, [](std::span<const Exact> x) {
              return which == Extreme::least ? std::min(x[0], x[1]) : std::max(x[0], x[1]);
            });
          },
      .lower = [](Lowering& plan, const Node& node, std::span<const Wire> operands) -> Wire {
        const Expr x = contender(which, plan, node, operands, 0);
        return extreme_of(which, x, contender(which, plan, node, operands, 1));
      },
      .gradient =
          [](const Tensor& result, const Tensor& upstream, std::size_t operand) {
            const std::size_t lower = which == Extreme::least ? operand : 1 - operand;
            const Tensor& x = result.node()->inputs[lower];
            const Tensor& y = result.node()->inputs[1 - lower];
            return masked_gradient(result, upstream, (x < y) + (x <= y), operand) / 2;
          },
      .error_ulps = 0.5,  // A public operand is rounded.
      .domain = must_fit,
      .examples = pair_examples,
  };
}

Bounds clipped(const Bounds& x, const Bounds& low, const Bounds& high) {
  return extreme_bounds(Extreme::least, extreme_bounds(Extreme::greatest, x, low), high);
}

Wire lower_clip(Lowering& plan, const Node& node, std::span<const Wire> operands) {
  const int bits = node.type.fraction_bits;
  const Expr x = in_ulps(Expr::broadcast(plan, node, operands, 0).settle(bits));
  const Expr low = in_ulps(contender(Extreme::greatest, plan, node, operands, 1));
  const Expr high = in_ulps(contender(Extreme::least, plan, node, operands, 2));
  const Bounds bounds = clipped(x.bounds(), low.bounds(), high.bounds());
  const Expr raised = extreme_of(Extreme::greatest, x, low);
  if (low.bounds().high() > high.bounds().low()) {
    return from_ulps(extreme_of(Extreme::least, raised, high), bits, bounds);
  }
  // At most one of the two limits moves x, so both are tried in the same rounds.
  const Expr lowered = extreme_of(Extreme::least, x, high);
  return from_ulps(raised.words() + lowered.words() - x.words(), bits, bounds);
}

Tensor clip_gradient(const Tensor& result, const Tensor& upstream, std::size_t operand) {
  const Tensor& x = result.node()->inputs[0];
  const Tensor& low = result.node()->inputs[1];
  const Tensor& high = result.node()->inputs[2];
  const auto through = [&](const Tensor& mask) {
    return masked_gradient(result, upstream, mask, operand);
  };
  if (operand == 0) return through((low <= x) & (x <= high));
  return operand == 1 ? through((x < low) & (low < high)) : through((high < x) | (high < low));
}

}  // namespace

const OpDef& ops::minimum() {
  static const OpDef op = pairwise<Extreme::least>("mpc_minimum", "The smaller of x and y");
  return op;
}

const OpDef& ops::maximum() {
  static const OpDef op = pairwise<Extreme::greatest>("mpc_maximum", "The larger of x and y");
  return op;
}

const OpDef& ops::clip() {
  static const OpDef op{
      .name = "mpc_clip",
      .summary = "min(max(x, low), high)",
      .arity = {3},
      .infer =
          [](const Node& node) {
            return result_type(
                node, common_shape(node),
                clipped(operand_bounds(node, 0), operand_bounds(node, 1), operand_bounds(node, 2)));
          },
      .reference =
          [](const Node& node, std::span<const Array> operands) {
            return exact_map(node, operands, [](std::span<const Exact> x) {
              return std::min(std::max(x[0], x[1]), x[2]);
            });
          },
      .lower = lower_clip,
      .gradient = clip_gradient,
      .error_ulps = 0.5,
      .domain = must_fit,
      .examples = triple_examples,
  };
  return op;
}

Tensor minimum(const detail::Operand& x, const detail::Operand& y, const NameOptions& options) {
  return apply(ops::minimum(), {x.tensor, y.tensor}, {}, options.name);
}

Tensor maximum(const detail::Operand& x, const detail::Operand& y, const NameOptions& options) {
  return apply(ops::maximum(), {x.tensor, y.tensor}, {}, options.name);
}

Tensor clip(const Tensor& x, const detail::Operand& low, const detail::Operand& high,
            const NameOptions& options) {
  return apply(ops::clip(), {x, low.tensor, high.tensor}, {}, options.name);
}

}  // namespace mpc
