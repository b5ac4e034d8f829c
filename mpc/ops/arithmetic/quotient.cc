#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "mpc/ops/broadcasting.h"
#include "mpc/ops/builtin.h"
#include "mpc/ops/exact.h"
#include "mpc/ops/real_lowering.h"
#include "mpc/ops/real_typing.h"
#include "mpc/ops/typing.h"
#include "mpc/protocols/common/function_forms.h"
#include "tercet/error.h"
#include "tercet/math.h"

// x / y is 2^(log2|x| - log2|y|), with the signs and zero handled apart.
namespace mpc {
namespace {

constexpr std::string_view zero_divisor =
    "a divisor is zero, or rounds to zero: keep it at least one ulp (1.5e-5 by default) away";

// log2(x) to 1e-12, with the same bits on every host: each squaring gives one more of them.
double portable_log2(double x) {
  double log = std::ilogb(x);
  double mantissa = std::scalbn(x, -std::ilogb(x));
  for (int bit = 1; bit <= 40; ++bit) {
    mantissa *= mantissa;
    if (mantissa < 2) continue;
    mantissa /= 2;
    log += std::ldexp(1.0, -bit);
  }
  return log;
}

// Of public numbers, worked out in the clear. The logarithm is clamped to `useful`, outside which
// the outcome is long decided.
Logarithm public_logarithm(Expr x, const Bounds& useful) {
  const auto shared = [&](std::function<double(double)> fn, const Bounds& range, int bits) {
    return Expr(x.plan(), x.plan().map_public(x, std::move(fn), range)).settle(bits);
  };
  const auto log = [useful](double value) {
    return value == 0 ? useful.low()
                      : std::clamp(portable_log2(std::abs(value)), useful.low(), useful.high());
  };
  return {shared(log, useful, exponent_fraction_bits),
          shared([](double value) { return value < 0 ? 1 : 0; }, {0, 1}, 0),
          shared([](double value) { return value != 0 ? 1 : 0; }, {0, 1}, 0)};
}

Expr checked_divisor(const Node& node, Expr y) {
  const auto check = [complaint =
                          node.describe() + ": " + std::string(zero_divisor)](double value) {
    if (value == 0) throw RangeError(complaint);
    return value;
  };
  return {y.plan(), y.plan().map_public(y, check, y.bounds())};
}

Wire lower_whole_quotient(Lowering& plan, const Node& node, std::span<const Wire> operands) {
  const int bits = node.type.fraction_bits;
  const auto spread = [&](Expr value, std::size_t operand) {
    const bool whole = node.operand(operand).shape.size() == node.type.shape.size();
    return whole ? value : value.gather(operand_view(node, operand));
  };
  const Expr x = Expr::operand(plan, operands, 0);
  const Expr y = Expr::operand(plan, operands, 1);
  if (node.type.shape.size() == 0) return plan.number(0, 0);
  if (!y.secret() && is_constant(y) && y.bounds().low() != 0) {
    return spread(x.scale(1, y.bounds().low(), bits), 0);
  }

  const auto logarithms = [&]() -> std::pair<Logarithm, Logarithm> {
    const Bounds results = exponent_range(bits) + within(1);
    if (!y.secret()) {
      const Logarithm top = Logarithm::of(x);
      return {top, public_logarithm(checked_divisor(node, y), top.log.bounds() + -results)};
    }
    const Logarithm bottom = Logarithm::of_at_least(y, ulp_of(y), zero_divisor);
    return {x.secret() ? Logarithm::of(x) : public_logarithm(x, bottom.log.bounds() + results),
            bottom};
  };
  const auto [over, under] = logarithms();
  const Expr t = spread(over.log, 0) - spread(under.log, 1);
  return signed_power_of_two(flagged(spread(over.sign(), 0), spread(under.sign(), 1)), t,
                             spread(over.nonzero, 0), bits);
}

}  // namespace

const OpDef& ops::divide() {
  static const OpDef op{
      .name = "mpc_divide",
      .summary = "x / y",
      .arity = {2},
      .infer =
          [](const Node& node) {
            const Bounds inverse = real_type(node, power_bounds(node.operand(1), -1)).bounds;
            return real_type(node, operand_bounds(node, 0) * inverse);
          },
      .reference =
          [](const Node& node, std::span<const Array> operands) {
            const auto quotient = [&](double x, double y) {
              require_in_domain(y != 0, node, zero_divisor);
              return x / y;
            };
            return to_array(node,
                            map(quotient, gather(real_buffer(operands[0]), operand_view(node, 0)),
                                gather(real_buffer(operands[1]), operand_view(node, 1))));
          },
      .lower = lower_whole_quotient,
      .gradient =
          [](const Tensor& result, const Tensor& upstream, std::size_t operand) {
            const Tensor& y = result.node()->inputs[1];
            if (operand == 1) return -sum_to_shape(upstream * result, y.shape()) / y;
            return sum_to_shape(upstream / y, result.node()->operand(0).shape);
          },
      .error_ulps = real_error_ulps,
      .error_relative = real_error_relative,
      .domain = "y is not 0",
      .sample_domain = {0.5, 1e5},
      .examples = pair_examples,
  };
  return op;
}

Tensor divide(const detail::Operand& x, const detail::Operand& y, const NameOptions& options) {
  const Bounds& bounds = y.tensor.type().bounds;
  if (x.tensor.type().secret && !y.tensor.type().secret && bounds.low() != bounds.high()) {
    const Tensor inverse = reciprocal(y.tensor, options);
    if (inverse.type().bounds.known()) return mul(x.tensor, inverse, options);
  }
  return apply(ops::divide(), {x.tensor, y.tensor}, {}, options.name);
}

Tensor operator/(const Tensor& x, const Tensor& y) { return divide(x, y); }

}  // namespace mpc
