#include "mpc/ops/functions/powers.h"

#include <fmt/format.h>

#include <cmath>
#include <optional>

#include "mpc/ops/builtin.h"
#include "mpc/ops/exact.h"
#include "mpc/ops/real_lowering.h"
#include "mpc/ops/real_typing.h"
#include "mpc/ops/typing.h"
#include "tercet/error.h"
#include "tercet/math.h"

// x^p is 2^(p log2|x|), with the sign and zero handled apart.
namespace mpc {
namespace {

// The exponent multiplies the logarithm's error, which must stay well below 1e-6.
constexpr double largest_exponent = 32;

constexpr std::string_view zero_argument =
    "an argument is zero, so the result is infinite: keep it at least one ulp (1.5e-5 by default) "
    "away";
constexpr std::string_view no_inverse_root =
    "an argument is zero or negative, and has no inverse root: keep it at least one ulp "
    "(1.5e-5 by default), as with maximum";

// The first three cases are exact in IEEE arithmetic, and so the same on every host.
double power(double x, double p) {
  if (p == -1) return 1 / x;
  if (p == 0.5) return std::sqrt(x);
  return p == -0.5 ? 1 / std::sqrt(x) : std::pow(x, p);
}

Array power_reference(const Node& node, std::span<const Array> operands) {
  const double p = power_exponent(node);
  const bool whole = p == std::trunc(p);
  return real_map(node, operands, [&](double x) {
    require_in_domain(whole || x >= 0, node, p < 0 ? no_inverse_root : negative_argument);
    require_in_domain(p >= 0 || x != 0, node, whole ? zero_argument : no_inverse_root);
    return power(x, p);
  });
}

// A constant's bounds may span zero although none of its elements is near it.
Bounds constant_reciprocals(const Node& constant) {
  std::optional<Bounds> all;
  for (const double x : real_buffer(constant.op->reference(constant, {}))) {
    if (std::isfinite(1 / x)) all = hull(all.value_or(exactly(1 / x)), exactly(1 / x));
  }
  return all.value_or(exactly(0));
}

Type infer_power(const Node& node) {
  const double p = power_exponent(node);
  if (node.op->needs_secret) require_secret_operand(node);
  if (!(std::abs(p) <= largest_exponent)) {
    throw InputError(fmt::format(
        "the exponent is {}, but must be from -{} to {}: take the power in several steps", p,
        largest_exponent, largest_exponent));
  }
  const Node& x = *node.inputs[0].node();
  return real_type(node, p == -1 && x.op == &ops::constant() ? constant_reciprocals(x)
                                                             : power_bounds(x.type, p));
}

Wire lower_power(Lowering& plan, const Node& node, std::span<const Wire> operands) {
  const double p = power_exponent(node);
  Expr x = comparable({plan, operands[0]});
  if (p == 0) return x.number(1);
  if (p == 1) return x;
  if (p == 2) return x.settle(node.type.fraction_bits) * x;

  if (p != std::trunc(p)) {
    x = x.require({p < 0 ? ulp_of(x) : 0, infinity}, p < 0 ? no_inverse_root : negative_argument);
  }
  const Logarithm parts =
      p < 0 ? Logarithm::of_at_least(x, ulp_of(x), zero_argument) : Logarithm::of(x);
  // The largest exponents need twelve bits before the point.
  const bool small = parts.log.bounds().magnitude() * std::abs(p) < 65;
  const Expr t = parts.log.scale(p, 1, small ? parts.log.fraction_bits() : 48);
  const bool odd = std::abs(std::fmod(p, 2)) == 1;
  return signed_power_of_two(odd ? parts.sign() : parts.nonzero, t, parts.nonzero,
                             node.type.fraction_bits);
}

Tensor power_gradient(const Tensor& result, const Tensor& upstream, std::size_t /*operand*/) {
  const double p = power_exponent(*result.node());
  const Tensor& x = result.node()->inputs[0];
  if (p == 0) return broadcast_to(constant(0.0), x.shape());
  const bool has_power = x.type().secret && p - 1 >= -largest_exponent;
  return (p * upstream) * (has_power ? pow(x, p - 1) : result / x);
}

OpDef power_op(std::string_view name, std::string_view summary, std::string_view domain,
               const Bounds& sample_domain) {
  return {.name = name,
          .summary = summary,
          .arity = {1},
          .infer = infer_power,
          .reference = power_reference,
          .lower = lower_power,
          .gradient = power_gradient,
          .error_ulps = real_error_ulps,
          .error_relative = real_error_relative,
          .domain = domain,
          .sample_domain = sample_domain,
          .examples = single_examples};
}

}  // namespace

double power_exponent(const Node& node) {
  if (node.op == &ops::pow()) return node.attribute<double>("exponent");
  if (node.op == &ops::reciprocal()) return -1;
  return node.op == &ops::sqrt() ? 0.5 : -0.5;
}

const OpDef& ops::reciprocal() {
  static const OpDef op = [] {
    OpDef reciprocal = power_op("mpc_reciprocal", "1 / x", "x is not 0", {0.25, 1e5});
    reciprocal.scans_constants = true;
    return reciprocal;
  }();
  return op;
}

const OpDef& ops::sqrt() {
  static const OpDef op = power_op("mpc_sqrt", "The square root", "x >= 0", {0.25, 1e5});
  return op;
}

const OpDef& ops::rsqrt() {
  static const OpDef op = power_op("mpc_rsqrt", "1 / sqrt(x)", "x > 0", {0.25, 1e5});
  return op;
}

const OpDef& ops::pow() {
  static const OpDef op = [] {
    OpDef pow = power_op("mpc_pow", "x^exponent, for an exponent from -32 to 32",
                         "x >= 0 unless the exponent is whole, and x is not 0 if it is negative",
                         {0.5, 1000});
    pow.needs_secret = true;
    pow.defaults = {{"exponent", 1.0}};
    pow.examples = [](std::int64_t a, std::int64_t b, std::int64_t) {
      std::vector<OpExample> examples{{{{a, b}}, {{"exponent", 1.5}}}};
      for (const double p : {0.0, 1.0, 2.0, 3.0, -2.0, -0.3}) {
        examples.push_back({{{b}}, {{"exponent", p}}});
      }
      return examples;
    };
    return pow;
  }();
  return op;
}

Tensor reciprocal(const Tensor& x, const NameOptions& options) {
  return apply(ops::reciprocal(), {x}, {}, options.name);
}

Tensor sqrt(const Tensor& x, const NameOptions& options) {
  return apply(ops::sqrt(), {x}, {}, options.name);
}

Tensor rsqrt(const Tensor& x, const NameOptions& options) {
  return apply(ops::rsqrt(), {x}, {}, options.name);
}

Tensor pow(const Tensor& x, double exponent, const NameOptions& options) {
  return apply(ops::pow(), {x}, {{"exponent", exponent}}, options.name);
}

}  // namespace mpc
