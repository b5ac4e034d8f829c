#include "mpc/ops/precise/functions.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "mpc/core/precise.h"
#include "mpc/graph/intervals.h"
#include "mpc/ops/broadcasting.h"
#include "mpc/ops/builtin.h"
#include "mpc/ops/comparisons/extrema.h"
#include "mpc/ops/functions/powers.h"
#include "mpc/ops/neural/softmax.h"
#include "mpc/ops/precise/error_function.h"
#include "mpc/protocols/common/tables.h"

namespace mpc {
namespace {

constexpr double precise_ulp = 0x1p-72;
// The powers of two that a function may give. A smaller one rounds as the least does.
constexpr double least_power = -80;
constexpr double most_power = 50;

constexpr std::string_view beyond_precise =
    "a result is beyond the 1.13e+15 that a precise real can hold: limit the arguments";
constexpr std::string_view not_positive =
    "an argument is zero or negative, or is below 2e-22 and rounds to zero: raise it, as with "
    "maximum";
constexpr std::string_view is_zero =
    "a divisor is zero, or is below 2e-22 and rounds to zero: keep it away from zero";

// Each constant is the sum of two doubles.
Expr times_ln_2(Expr x) { return std::numbers::ln2 * x + 0x1.abc9e3b39803fp-56 * x; }
Expr times_log2_e(Expr x) { return std::numbers::log2e * x + 0x1.777d0ffda0d24p-56 * x; }

Expr precise_operand(Lowering& plan, std::span<const Wire> operands, std::size_t index) {
  return Expr(plan, operands[index]).settle(precise);
}

Expr at_least(Expr x, double least) {
  return x.bounds().low() >= least ? x : ((x.settle() - least).relu() + least).settle();
}

Expr exp_of(Expr x) {
  x = x.require({-infinity, most_power * std::numbers::ln2 * (1 - 0x1p-40)}, beyond_precise);
  x = at_least(x, least_power * std::numbers::ln2);
  return times_log2_e(x).assume({least_power, most_power}).exp2(precise);
}

Expr power_of(Expr t) {
  return at_least(t.settle().require({-infinity, most_power}, beyond_precise), least_power)
      .exp2(precise);
}

// Bounds may be an ulp short, so what they call positive may be 0 or less. Only a check tells.
Expr checked_positive(Expr x, std::string_view complaint) {
  x = x.settle();
  if (x.bounds().low() > 0x1p-60) return x;
  return x.words()
      .from_words(precise, hull(x.bounds(), exactly(0)))
      .require({precise_ulp, infinity}, complaint);
}

Expr inverse_of(Expr positive) {
  return {positive.plan(), positive.plan().rough_inverse(positive)};
}

Expr with_sign(Expr negative, Expr x) {
  x = x.settle();
  return negative.bounds().high() == 0
             ? x
             : (x - 2 * (negative * x)).assume(hull(x.bounds(), -x.bounds()));
}

// 1 / (1 + e) for e in [0, 1], to 2^-57, in the 64-bit ring. A rough inverse y leaves so small a
// u = (1 + e) y - 1 that the words of that product give it. The result is y (1 - u + u^2).
Expr inverse_of_one_plus(Expr e) {
  constexpr int bits = 59;
  constexpr int rough_bits = 26;
  constexpr double u_unit = 0x1p25;
  const auto rounded = [&](int to) { return Expr(e.plan(), e.plan().settle_roughly(e, to)); };
  const Expr log =
      rounded(series_input_bits)
          .series(function_tables::log2_of_one_plus, {-0.01, 1.01}, exponent_fraction_bits);
  const Expr y = (-log).exp2(rough_bits);
  const Expr u = ((rounded(bits) + 1).words() * y.words()).from_words(60, within(1.5));
  const Expr rough_u = u.settle(usual_fraction_bits);
  const Expr square = (rough_u * rough_u).scale(1, u_unit, 57);
  const Expr step = (y * (u - square).settle(60 - rough_bits)).scale(1, u_unit, bits);
  return (y - step).settle().settle(precise);
}

// The sign of x, e^-|x|, and sigmoid(-|x|), which has its digits however small it is.
struct Decay {
  explicit Decay(Expr x)
      : negative(x.negative()),
        power(exp_of(with_sign(negative, -x).assume(-size_bounds(x.bounds()))).assume({0, 1})),
        tail((power * inverse_of_one_plus(power)).assume({0, 0.51}).settle()) {}

  Expr negative;
  Expr power;
  Expr tail;
};

Expr sigmoid_of(Expr x) {
  const auto [negative, power, tail] = Decay(x);
  return select(negative, tail, 1 - tail, precise);
}

Expr tanh_of(Expr x) {
  const auto [negative, power, tail] = Decay((2 * x).settle());
  return (with_sign(negative, 1 - power) * (1 - tail)).assume(within(1));
}

// To the nearest multiple of the quick error, so that erf(0) is 0 and none is beyond 1.
Expr without_noise(const Node& node, Expr curve) {
  const int bits = curve.fraction_bits() + std::ilogb(quick_erf_error);
  const std::array<Wire, 1> steps{curve.words().from_words(bits, within(1 / quick_erf_error)) +
                                  0.5};
  const Expr whole(curve.plan(), ops::floor().lower(curve.plan(), node, steps));
  return whole.words().from_words(-std::ilogb(quick_erf_error), within(1));
}

// The rows of x, less the greatest of each, and the logarithm of each row's total exponential.
struct LogTotals {
  Expr gap;
  Expr log_total;
};

LogTotals log_totals(Expr x, const SoftmaxRows& rows) {
  const std::vector<Wire> parts =
      x.plan().once(x, fmt::format("softmax {} {}", to_string(rows.shape), rows.axes[0]), [&] {
        const Expr gap = (x - max_along(x, rows.shape, rows.axes).gather(rows.spread))
                             .assume({-infinity, 0})
                             .settle();
        const Expr total = exp_of(gap).sum(rows.shape, rows.axes).assume({1, infinity}).settle();
        return std::vector<Wire>{gap, times_ln_2(total.log2()).settle()};
      });
  return {{x.plan(), parts[0]}, {x.plan(), parts[1]}};
}

Expr precise_labels(Lowering& plan, std::span<const Wire> operands) {
  return precise_operand(plan, operands, 1).require({0, 1}, bad_label);
}

}  // namespace

Expr size_of(Expr x) {
  if (x.bounds().low() >= 0) return x;
  return {x.plan(), x.plan().once(x, "size of each", [&] {
            return std::vector<Wire>{(2 * x.relu() - x).assume(size_bounds(x.bounds()))};
          })[0]};
}

Lowered precise_exp(Lowering& plan, const Node& /*node*/, std::span<const Wire> operands) {
  const Expr power = exp_of(precise_operand(plan, operands, 0));
  // The errors of a power that has been rounded to 0 are below an ulp only while they are small.
  return {power, {{0, 2, {power}}, {0, 0x1p-60}}};
}

Lowered precise_log(Lowering& plan, const Node& /*node*/, std::span<const Wire> operands) {
  const Expr x = checked_positive(precise_operand(plan, operands, 0), not_positive);
  // Rounding away the last three bits, which are noise, makes the logarithm of 1 exactly 0.
  const Expr ulps = x.log2().scale(1, precise_ulp, precise) + 4;
  const Expr noise = Expr(plan, plan.digits(ulps, 0, 3, 2)[0]).settle(precise);
  return {times_ln_2(precise_ulp * (ulps - noise)), {{0, 2, {inverse_of(x)}}}};
}

Lowered precise_power(Lowering& plan, const Node& node, std::span<const Wire> operands) {
  const double p = power_exponent(node);
  Expr x = precise_operand(plan, operands, 0);
  if (p == 0) return {x.number(1), {{0, 0}}};
  if (p == 1) return {x, {{0}}};
  if (p == 2) return {x * x, {{0, 2, {operands[0]}}}};
  const bool whole = p == std::trunc(p);
  const auto signed_like_x = [&](Expr size) {
    return std::abs(std::fmod(p, 2)) == 1 ? with_sign(x.negative(), size) : size;
  };
  if (p < 0) {
    const Expr size = checked_positive(whole ? size_of(x) : x, whole ? is_zero : not_positive);
    const Expr power = power_of(p * size.log2());
    return {signed_like_x(power), {{0, -2 * p, {power, inverse_of(size)}}}};
  }

  // What rounding has made of a zero may be a little below it.
  if (!whole) x = x.require({-0x1p-64, infinity}, negative_argument);
  Expr size = whole ? size_of(x) : x;
  const Expr nonzero = (-size).negative();
  size = select(nonzero, size.assume({precise_ulp, infinity}), size.number(1), precise);
  const Expr power = (nonzero * power_of(p * size.log2())).settle();
  if (p > 1) return {signed_like_x(power), {{0, 2 * p, {power, inverse_of(size)}}, {0, 2 * p}}};
  // The slope is at most 1 / x, or 1. At 0, an error e of an ulp or more gives e^p.
  const double at_zero = std::ldexp(1.0, static_cast<int>(std::ceil(precise * (1 - p))));
  return {power, {{0}, {0, 1, {inverse_of(size)}}, {0, at_zero, {1 - nonzero}}}};
}

// The inverse has all the bits that a quotient which fits leaves room for. The remainder then
// corrects it to the nearest ulp, so that equal ratios are equal, and x / x is 1.
Lowered precise_quotient(Lowering& plan, const Node& node, std::span<const Wire> operands) {
  const auto spread = [&](Expr value, std::size_t operand) {
    const bool whole = node.operand(operand).shape.size() == node.type.shape.size();
    return whole ? value : value.gather(operand_view(node, operand));
  };
  const Expr x = precise_operand(plan, operands, 0);
  if (const Lowering::Facts divisor = plan.facts(operands[1]);
      !divisor.secret && is_point(divisor.bounds) && divisor.bounds.low() != 0) {
    return {spread(x.scale(1, divisor.bounds.low(), precise), 0),
            {{0, 1 / divisor.bounds.magnitude()}}};
  }
  const Expr y = precise_operand(plan, operands, 1);
  const Expr size = checked_positive(size_of(y), is_zero);
  const Expr log = size.log2();
  const Bounds range =
      within(std::min(x.bounds().magnitude() / size.bounds().low(), largest_stored_precise));
  if (range.high() == largest_stored_precise) {
    const Expr least =
        size_of(x).scale(1, largest_stored_precise, precise + static_cast<int>(most_power));
    (spread(size, 1) - spread(least, 0)).require({0, infinity}, beyond_precise);
  }
  const Expr inverse = (-log).exp2(precise + 46);
  const Expr signed_inverse =
      spread(y.bounds().low() >= 0 ? inverse : inverse - 2 * (y.negative() * inverse), 1);
  const Expr whole = (spread(x, 0).words() * signed_inverse).from_words(precise, range);
  const Expr rough = whole.settle();
  const Expr rest = (spread(x, 0) - (rough.words() * spread(y, 1)).assume(within(largest_precise)))
                        .assume(within(0x1p28))
                        .scale(1, precise_ulp, precise);
  const Expr ulps = (rest.words() * signed_inverse).assume(within(0x1p54)) + 0.5;
  const Expr step = precise_ulp * Expr(plan, plan.digits(ulps, 0, 0, 1)[0]).settle(precise);
  const Wire quotient = plan.rounded_from((rough + step).assume(range), whole);
  return {quotient, {{0, 2, {inverse_of(size)}}, {1, 2, {quotient, inverse_of(size)}}}};
}

Lowered precise_curve(Lowering& plan, const Node& node, std::span<const Wire> operands) {
  const Expr x = precise_operand(plan, operands, 0);
  // No slope is above this.
  const std::vector<Gain> gains{{0, 1.2}};
  if (node.op == &ops::sigmoid()) return {sigmoid_of(x), gains};
  if (node.op == &ops::tanh()) return {tanh_of(x), gains};
  if (node.op == &ops::softplus()) {
    const Expr decay = exp_of(-size_of(x)).assume({0, 1});
    return {x.relu() + times_ln_2((decay + 1).settle().log2()), gains};
  }
  const bool is_erf = node.op == &ops::erf();
  const double factor = is_erf ? 1 : std::numbers::sqrt2 / 2;
  if (plan.is_fast()) {
    const Expr curve = quick_error_function(x, factor);
    if (is_erf) return {without_noise(node, curve), gains, quick_erf_error};
    return {(x * (curve + 1).settle(precise)).scale(1, 2, precise), gains,
            error_function_end * quick_erf_error};
  }
  const double end = error_function_end / factor;
  const Expr beyond = (end - size_of(x)).negative();
  const Expr near = ((1 - beyond) * x).assume(within(end)).settle();
  const Expr curve = error_function((factor * near).settle());
  if (is_erf) return {(curve + beyond * (1 - 2 * x.negative())).assume(within(1)), gains};
  return {near * (0.5 * curve + 0.5) + (x - near).relu(), gains};
}

Lowered precise_softmax(Lowering& plan, const Node& node, std::span<const Wire> operands) {
  const SoftmaxRows rows(node);
  if (rows.shape.size() == 0) return {plan.number(0, node.type.shape.size())};
  const auto [gap, log_total] = log_totals(precise_operand(plan, operands, 0), rows);
  const Expr logs = (gap - log_total.gather(rows.spread)).assume({-infinity, 0}).settle();
  // Each term of a total is rounded.
  const auto length = static_cast<double>(rows.length);
  if (node.op == &ops::softmax()) return {exp_of(logs), {{0, 2 + length}}};
  if (node.op == &ops::log_softmax()) return {logs, {{0, 2 + length}}};
  const Expr loss = -(precise_labels(plan, operands) * logs).sum(rows.shape, rows.axes);
  return {loss, {{0, (2 + length) * length}, {1, length, {logs}}}};
}

Lowered precise_cross_entropy(Lowering& plan, const Node& node, std::span<const Wire> operands) {
  const SoftmaxRows rows(node);
  if (rows.shape.size() == 0) return {plan.number(0, node.type.shape.size())};
  const Expr labels = precise_labels(plan, operands);
  const Expr given = precise_operand(plan, operands, 0);
  const Expr used = checked_positive(select((-labels).negative(), given, given.number(1), precise),
                                     impossible_class);
  const Expr logs = times_ln_2(used.log2()).settle();
  const auto length = static_cast<double>(rows.length);
  return {-(labels * logs).sum(rows.shape, rows.axes),
          {{0, 2 * length, {inverse_of(used)}}, {1, length, {logs}}}};
}

}  // namespace mpc
