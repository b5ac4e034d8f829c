#include <algorithm>
#include <cmath>
#include <numbers>

#include "mpc/ops/builtin.h"
#include "mpc/ops/exact.h"
#include "mpc/ops/real_lowering.h"
#include "mpc/ops/real_typing.h"
#include "mpc/ops/typing.h"
#include "tercet/math.h"

// ln(1 + e^x) = max(x, 0) + ln(1 + e^-|x|). It is an op for the sake of its gradient: composed, the
// left side loses that for large x, and the right side has none at 0.
namespace mpc {
namespace {

double softplus_of(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }

Type infer_softplus(const Node& node) {
  require_secret_operand(node);
  const Bounds x = operand_bounds(node, 0);
  return fitted_type(node, {softplus_of(x.low()), softplus_of(x.high())}, 0x1p-16, {0, infinity});
}

Wire lower_softplus(Lowering& plan, const Node& node, std::span<const Wire> operands) {
  constexpr int term_bits = 28;
  const int bits = node.type.fraction_bits;
  const Expr x = comparable({plan, operands[0]});
  const Expr positive = x.relu();
  const Expr negative = (x - positive).assume({std::min(x.bounds().low(), 0.0), 0});
  const Expr term = exponential(negative - positive, term_bits);
  // Adding more than the logarithm's error keeps the result from going below zero.
  const Expr log = ((term + 1).assume({1, 2.5}).log2() + 0x1p-26).assume({0, infinity});
  return positive.scale(1, 1, bits) + log.scale(std::numbers::ln2, 1, bits);
}

}  // namespace

const OpDef& ops::softplus() {
  static const OpDef op{
      .name = "mpc_softplus",
      .summary = "ln(1 + e^x), with at most 20 fraction bits",
      .arity = {1},
      .needs_secret = true,
      .infer = infer_softplus,
      .reference = [](const Node& node,
                      std::span<const Array> x) { return real_map(node, x, softplus_of); },
      .lower = lower_softplus,
      .gradient = [](const Tensor& result, const Tensor& upstream,
                     std::size_t) { return upstream * mpc::sigmoid(result.node()->inputs[0]); },
      .error_ulps = real_error_ulps,
      .error_relative = real_error_relative,
      .examples = single_examples,
  };
  return op;
}

}  // namespace mpc
