#include <algorithm>
#include <cmath>

#include "mpc/ops/broadcasting.h"
#include "mpc/ops/builtin.h"
#include "mpc/ops/exact.h"
#include "mpc/ops/real_lowering.h"
#include "mpc/ops/real_typing.h"
#include "mpc/ops/typing.h"
#include "tercet/math.h"

// x / y is 2^(log2|x| - log2|y|), with the signs and zero handled apart.
namespace mpc {
namespace {

constexpr std::string_view zero_divisor = "a divisor is zero: keep it away from zero";
constexpr std::string_view lost_divisor =
    "a public divisor is zero, or too small for its bounds: give it bounds that exclude zero";
constexpr std::string_view lost_dividend =
    "a public dividend is too small for its bounds beside so small a divisor: narrow its bounds";

// A lifted public number of at least this many ulps is good to 3e-8.
constexpr double precise_ulps = 0x1p24;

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

// Public numbers as a secret, with all the fraction bits that their bounds leave room for.
Expr lifted(Expr numbers) {
  const double size = std::clamp(numbers.bounds().magnitude(), 0x1p-2, 0x1p59);
  return numbers.settle(60 - std::ilogb(size));
}

// One public number over a secret. Its logarithm is clamped to where the outcome is long decided.
Expr number_over(double x, const Logarithm& y, int bits) {
  if (x == 0) return y.log.number(0).settle(bits);
  const Bounds useful = exponent_range(bits) + y.log.bounds() + within(1);
  const double log = std::clamp(portable_log2(std::abs(x)), useful.low(), useful.high());
  return signed_power_of_two((x < 0 ? -1 : 1) * y.sign(), log - y.log, y.nonzero, bits);
}

Wire lower(Lowering& plan, const Node& node, std::span<const Wire> operands) {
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

  const Expr divisor = y.secret() ? y : lifted(y);
  const Logarithm under =
      y.secret() ? Logarithm::of_at_least(divisor, ulp_of(divisor), zero_divisor)
                 : Logarithm::of_at_least(divisor, precise_ulps * ulp_of(divisor), lost_divisor);
  if (!x.secret() && is_constant(x)) return spread(number_over(x.bounds().low(), under, bits), 1);

  const Expr dividend = x.secret() ? x : lifted(x);
  if (!x.secret()) {
    // Rounding the dividend must move the quotient by at most an ulp, or by next to none of itself.
    const auto inside = [](Expr value, double size) {
      const Expr low = below(value, size);
      return flagged(low, above(value, -size));
    };
    const double least_divisor = std::ldexp(ulp_of(dividend), bits - 1);
    if (least_divisor > std::max(ulp_of(divisor), size_bounds(divisor.bounds()).low())) {
      const Expr rough = spread(inside(dividend, precise_ulps * ulp_of(dividend)), 0);
      const Expr small = spread(inside(comparable(divisor), least_divisor), 1);
      flagged(rough, small).require({-infinity, 0}, lost_dividend);
    }
  }
  const Logarithm over = Logarithm::of(dividend);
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
            // The slack covers a public dividend's rounding, which is at most an ulp of the result.
            const double slack = node.operand(0).secret || !node.operand(1).secret
                                     ? 0
                                     : std::ldexp(1.0, -real_type(node, {}).fraction_bits);
            return real_type(node, operand_bounds(node, 0) * inverse, slack);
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
      .lower = lower,
      .gradient =
          [](const Tensor& result, const Tensor& upstream, std::size_t operand) {
            const Tensor& y = result.node()->inputs[1];
            if (operand == 1) return -sum_to_shape(upstream * result, y.shape()) / y;
            return sum_to_shape(upstream / y, result.node()->operand(0).shape);
          },
      .error_ulps = real_error_ulps,
      .error_relative = real_error_relative,
      .domain =
          "y is not 0. A public element under 1e-11 of its tensor's bounds is refused where its "
          "precision would matter",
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
