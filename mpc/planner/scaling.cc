#include <algorithm>
#include <cmath>

#include "mpc/core/encoding.h"
#include "mpc/core/ratio.h"
#include "mpc/graph/intervals.h"
#include "mpc/planner/local_steps.h"
#include "mpc/planner/lowerer.h"

namespace mpc {
namespace {

WireInfo scaled(WireInfo info, double factor, double divisor, int fraction_bits) {
  info.wraps = info.wraps && (info.fraction_bits == 0) == (fraction_bits == 0);
  info.bounds = info.bounds * exactly(factor) / divisor;
  info.scale = info.fraction_bits = fraction_bits;
  return info;
}

}  // namespace

Wire Lowerer::scale(Wire x, double factor, double divisor, int fraction_bits) {
  x = forms_.cheapest(x);
  const Ratio ratio = Ratio::of(factor, divisor, 0);
  // n * 2^k needs no protocol: multiply by n, and move the point by k.
  const auto moved = [&] {
    WireInfo info = scaled(wires_[x], factor, divisor, fraction_bits);
    info.scale = std::max(fraction_bits, wires_[x].scale - ratio.exponent);
    return info;
  };
  const auto can_move = [&] {
    const WireInfo info = moved();
    const bool unchecked = info.wraps && (info.excess() == 0 || std::abs(ratio.numerator) == 1);
    return ratio.denominator == 1 && info.excess() <= most_excess_bits(info.wide) &&
           (info.holds() || unchecked);
  };

  WireInfo result = scaled(wires_[x], factor, divisor, fraction_bits);
  result.wide = false;
  if (!can_move() && !result.holds() && !result.wraps) {
    // An integer may use the whole ring, so the check is on the result.
    const bool whole = wires_[x].fraction_bits == 0 && fraction_bits == 0 &&
                       ratio.denominator == 1 && std::abs(factor / divisor) <= 0x1p63;
    const double limit =
        representable(fraction_bits).high() * (1 - 0x1p-20) / std::abs(factor / divisor);
    x = whole && !checks_.may_guard() ? forms_.widen(forms_.settle(x)) : forms_.confine(x, limit);
  }
  if (!can_move()) {
    const Slot factors = wires_.emit(steps::factor(factor), {.size = 1, .form = Form::factors});
    return scale_by_protocol(x, factors, exactly(factor), divisor, fraction_bits);
  }

  WireInfo info = moved();
  const int shift = info.scale - wires_[x].scale + ratio.exponent;
  if (ratio.numerator != 1 || shift != 0) {
    wires_.emit(info,
                steps::times_constant(info.slot, static_cast<double>(ratio.numerator), shift));
  }
  return define(info);
}

Wire Lowerer::scale_by(Wire x, Wire factor) {
  const WireInfo& number = wires_[factor];
  const int bits = wires_[x].fraction_bits;
  const double limit = representable(bits).high() / 2 / number.bounds.magnitude();
  x = forms_.cheapest(x);
  const bool fits = wires_[x].wraps || wires_[x].bounds.magnitude() <= limit;
  if (number.uniform_value() || (!fits && (wires_[x].wide || !checks_.may_guard()))) {
    const Shape shape{static_cast<std::int64_t>(wires_[x].size)};
    return multiply(x, gather(factor, broadcast_view({}, shape)));
  }
  if (!fits) x = forms_.confine(x, limit);
  const Slot factors = wires_.emit(steps::factors(number.slot), {.size = 1, .form = Form::factors});
  return scale_by_protocol(x, factors, number.bounds, 1, bits);
}

// The factor gets the excess bits of y, and x is guarded so that this moves it by a quarter of an
// ulp at most.
Wire Lowerer::decay(Wire x, double factor, Wire y) {
  constexpr double least_useful_velocity = 32;
  const WireInfo& step = wires_[forms_.cheapest(y)];
  const int bits = step.fraction_bits;
  const double limit = std::min(step.room() / 2, std::ldexp(0.5, step.excess() - bits));
  if (step.awaits_rounding() && limit >= least_useful_velocity && checks_.may_guard() &&
      wires_[x].secret() && wires_[x].fraction_bits == bits) {
    x = forms_.settle(x);
    checks_.guard(wires_[x], limit);
    factor = std::ldexp(std::round(std::ldexp(factor, step.excess())), -step.excess());
  }
  return add(scale(x, factor, 1, std::max(wires_[x].fraction_bits, bits)), y);
}

// The caller has made sure that the result holds: by the bounds, or by a check that it lies in
// `checked`.
Wire Lowerer::scale_by_protocol(Wire x, Slot factors, const Bounds& factor, double divisor,
                                int fraction_bits, const Bounds& checked) {
  if (!wires_[x].has_headroom() && !(wires_[x].wraps && wires_[x].fraction_bits > 0)) {
    x = wires_[x].wide ? forms_.settle(x) : forms_.replicate(x);
    if (checks_.may_guard())
      checks_.guard(wires_[x], std::ldexp(largest_encoded, -wires_[x].scale));
    if (!wires_[x].has_headroom()) x = forms_.widen(x);
  }
  const WireInfo& from = wires_[x];
  WireInfo result = scaled(from, 1, 1, fraction_bits);
  result.form = Form::additive;
  result.wide = false;
  result.bounds = clamped(
      held_bounds({.fraction_bits = fraction_bits, .bounds = from.bounds * factor / divisor}),
      checked);
  return define(result, suite_.scale(from.slot, factors, divisor, fraction_bits - from.scale));
}

}  // namespace mpc
