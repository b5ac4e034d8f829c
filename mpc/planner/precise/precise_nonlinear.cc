#include <algorithm>
#include <cmath>

#include "mpc/core/encoding.h"
#include "mpc/graph/intervals.h"
#include "mpc/ops/expression.h"
#include "mpc/planner/local_steps.h"
#include "mpc/planner/precise/precise_lowerer.h"
#include "mpc/protocols/common/tables.h"

namespace mpc {
namespace {

// 2^80 log2(e).
constexpr u128 long_log2_e = u128{0x1'7154} << 64 | 0x7652'B82F'E177'7D10;

double power_of_two_above(double t) { return std::ldexp(1.0, static_cast<int>(std::ceil(t))); }

}  // namespace

Wire PreciseLowerer::negative(Wire x) {
  if (!wires_[x].precise) return fixed_.negative(x);
  const WireInfo& info = wires_[replicate(x)];
  if (info.bounds.low() >= 0 || info.bounds.high() < 0)
    return fixed_.settle(number(info.bounds.high() < 0 ? 1 : 0, info.size), 0);
  return wires_.define({.size = info.size, .bounds = {0, 1}},
                       suite_.negative(info.slot, width_of(info)));
}

Wire PreciseLowerer::where_positive(Wire test, Wire x, bool settled) {
  if (!any_precise({test, x})) return fixed_.where_positive(test, x, settled);
  const Wire bit = once(test, "positive", [&] {
    return std::vector{negative(subtract(number(0, wires_[test].size), test))};
  })[0];
  const Wire kept = multiply(bit, x);
  return settled ? settle(kept, wires_[kept].fraction_bits) : kept;
}

Wire PreciseLowerer::relu(Wire x) {
  if (!wires_[x].precise) return fixed_.relu(x);
  if (wires_[x].bounds.low() >= 0) return x;
  WireInfo info = wires_[replicate(x)];
  const int width = width_of(info);
  info.bounds = {0, std::max(info.bounds.high(), 0.0)};
  return define(info, suite_.relu(info.slot, width));
}

// The fixed-point series gives l, which is within 1e-8 of log2(x). With u = x 2^-l - 1, the rest
// is log2(e) (u - u^2 / 2), to 1e-24. Here x stands for its encoded word.
std::vector<Wire> PreciseLowerer::logarithm(Wire x) {
  constexpr int inverse_scale = 220;
  constexpr int u_scale = 80;
  constexpr int sum_scale = 190;
  // The inverse of a larger one would have too few bits.
  const WireInfo argument = wires_[confine(x, 0x1p72)];
  const std::size_t size = argument.size;
  const Storage narrow{.size = size};
  const Storage summands{.size = size, .form = Form::additive};
  const auto times_inverse = [&](Slot log, int scale, Slot& inverse) {
    const Slot negated = wires_.emit(steps::offset(log, 0, true), narrow);
    inverse = emit(suite_.long_exp2(negated, exponent_fraction_bits, scale), size);
    return emit(suite_.multiply(argument.slot, inverse), size, Form::additive);
  };

  // x / 2^(its highest bit) - 1, with 30 fraction bits.
  const int least = std::ilogb(std::max(std::ldexp(argument.bounds.low(), argument.scale), 1.0));
  const bool one_binade =
      argument.encoded_size() <= std::ldexp(2 + 0x1p-20, least) && least >= series_input_bits;
  Slot inverse = 0;
  Slot whole = 0;
  Slot mantissa = 0;
  if (one_binade) {
    whole = wires_.emit(steps::fill(least, exponent_fraction_bits, false, size), narrow);
    mantissa = wires_.emit(
        steps::narrow(emit(steps::shift_down(argument.slot, least - series_input_bits), size)),
        narrow);
  } else {
    whole =
        wires_.emit(suite_.highest_bit(argument.slot, std::max(width_of(argument) - 1, 2)), narrow);
    whole = wires_.emit(steps::times_constant(whole, 1, exponent_fraction_bits), narrow);
    constexpr int scale = 200;
    mantissa =
        emit(steps::shift_down(times_inverse(whole, scale, inverse), scale - series_input_bits),
             size, Form::additive);
    mantissa = wires_.emit(suite_.reshare(wires_.emit(steps::narrow(mantissa), summands)), narrow);
  }
  mantissa = wires_.emit(steps::offset(mantissa, 1 - (1 << series_input_bits), false), narrow);
  Step series = suite_.series(mantissa, series_input_bits, function_tables::log2_of_one_plus);
  series.name += " of log2";
  const Slot part = wires_.emit(suite_.reshare(wires_.emit(std::move(series), summands)), narrow);
  const Slot rough = wires_.emit(steps::add(whole, part), narrow);

  Slot u = times_inverse(rough, inverse_scale, inverse);
  u = emit(steps::offset(emit(suite_.truncate(u, inverse_scale - u_scale), size),
                         -(i128{1} << u_scale), false),
           size);
  const auto term = [&](Slot value, Form form, u128 factor, bool negate, int scale) {
    value = emit(steps::times_word(value, factor, negate), size, form);
    value = emit(steps::times_constant(value, 1, sum_scale - scale), size, form);
    return form == Form::additive ? value : emit(steps::to_additive(value), size, Form::additive);
  };
  const Slot centred = wires_.emit(
      steps::offset(rough, -(i128{argument.scale} << exponent_fraction_bits), false), narrow);
  // The bits that are not lengthened leave the ring as the term is scaled.
  const int right_bits = u248::bits - sum_scale + exponent_fraction_bits;
  const Slot first = term(emit(suite_.lengthen(centred, right_bits), size), Form::replicated, 1,
                          false, exponent_fraction_bits);
  const Slot second = term(u, Form::replicated, long_log2_e, false, 2 * u_scale);
  const Slot third = term(emit(suite_.multiply(u, u), size, Form::additive), Form::additive,
                          long_log2_e >> 51, true, sum_scale);
  const Slot total = emit(steps::add(emit(steps::add(first, second), size, Form::additive), third),
                          size, Form::additive);

  const double low = std::ldexp(1.0, least - argument.scale);
  const Bounds range(least - argument.scale - 0x1p-20,
                     std::ilogb(std::max(argument.bounds.high(), low)) + 1 + 0x1p-20);
  const int bits = inverse_scale - argument.scale;
  const Wire log =
      define({.size = size, .scale = precise, .fraction_bits = precise, .bounds = range},
             suite_.truncate(total, sum_scale - precise));
  const Wire rough_inverse = define({.slot = inverse,
                                     .size = size,
                                     .scale = bits,
                                     .fraction_bits = bits,
                                     .bounds = {0, 1.01 / low}});
  return {log, rough_inverse,
          wires_.define({.slot = centred,
                         .size = size,
                         .scale = exponent_fraction_bits,
                         .fraction_bits = exponent_fraction_bits,
                         .bounds = range})};
}

Wire PreciseLowerer::log2(Wire x) {
  return wires_[x].precise ? once(x, "logarithm", [&] { return logarithm(x); })[0] : fixed_.log2(x);
}

Wire PreciseLowerer::rough_log2(Wire x) {
  return wires_[x].precise ? once(x, "logarithm", [&] { return logarithm(x); })[2] : fixed_.log2(x);
}

Wire PreciseLowerer::rough_inverse(Wire x) {
  return once(x, "logarithm", [&] { return logarithm(x); })[1];
}

// The protocol reads any number of fraction bits, so t need not be rounded.
Wire PreciseLowerer::exp2(Wire t, int fraction_bits) {
  if (!is_precise(fraction_bits)) return fixed_.exp2(t, fraction_bits);
  t = entered(t);
  const WireInfo& exponent =
      wires_[wires_[t].form == Form::additive || wires_[t].scale > u248::bits - 9 ? replicate(t)
                                                                                  : t];
  WireInfo power{.size = exponent.size,
                 .precise = true,
                 .scale = fraction_bits,
                 .fraction_bits = fraction_bits,
                 .bounds = {power_of_two_above(exponent.bounds.low()) / 2,
                            power_of_two_above(exponent.bounds.high())}};
  power.bounds = held_bounds({.fraction_bits = fraction_bits, .bounds = power.bounds});
  wires_.emit(power, suite_.long_exp2(exponent.slot, exponent.scale, fraction_bits));
  if (mode_ == Mode::twin) {
    // No power is really 0, whatever it is rounded to.
    WireInfo raised = power;
    raised.slot = emit(steps::offset(power.slot, 2, false), power.size);
    power.slot = jittered(power, raised);
  }
  return define(power);
}

// All of it is done in the 64-bit ring. The curve is flat at its ends, so those may be rough.
Wire PreciseLowerer::smooth_step(Wire x, double factor, std::span<const double> amplitudes) {
  constexpr int end_bits = 10;
  WireInfo t = wires_[times_ratio(settle(x, precise), factor, 1)];
  const int scale = std::max(t.scale, precise);
  t.slot = aligned(define(t), scale, Form::replicated);
  const Storage each{.size = t.size};
  const auto below = [&](double end) {
    if (t.bounds.low() >= end || t.bounds.high() <= end)
      return fixed_.settle(number(t.bounds.low() >= end ? 0 : 1, t.size), 0);
    const Slot gap = emit(steps::offset(emit(steps::shift_down(t.slot, scale - end_bits), t.size),
                                        static_cast<i128>(std::ldexp(-end, end_bits)), false),
                          t.size);
    const int width = signed_width(std::ldexp(t.bounds.magnitude() + 1, end_bits));
    return wires_.define({.size = t.size, .bounds = {0, 1}}, suite_.negative(gap, width));
  };
  const Slot turns = wires_.emit(steps::round_off(t.slot, scale - turn_fraction_bits), each);
  const Slot waves =
      wires_.emit(suite_.reshare(wires_.emit(suite_.sine_series(turns, amplitudes),
                                             {.size = t.size, .form = Form::additive})),
                  each);
  static_assert(turn_fraction_bits == sines_fraction_bits + 1, "the words of t are those of 2t");
  const Expr curve(*this, wires_.define({.size = t.size,
                                         .scale = sines_fraction_bits,
                                         .fraction_bits = sines_fraction_bits,
                                         .bounds = within(1)},
                                        steps::add(turns, waves)));
  if (t.bounds.magnitude() <= 0.5) return curve;
  const Expr left(*this, below(-0.5));
  const Expr not_right(*this, below(0.5));
  const Expr inside = (not_right - left).assume({0, 1});
  return (inside * curve + (1 - not_right - left)).assume(within(1));
}

}  // namespace mpc
