// The ways into the 248-bit ring and out of it, and between the forms there.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "mpc/core/encoding.h"
#include "mpc/graph/intervals.h"
#include "mpc/planner/local_steps.h"
#include "mpc/planner/precise/accuracy.h"
#include "mpc/planner/precise/precise_lowerer.h"
#include "tercet/error.h"

namespace mpc {
namespace {

double largest_shortened(int fraction_bits) {
  return std::ldexp(largest_encoded, -fraction_bits) / 2;
}

}  // namespace

// Bounds are of exact values, from which rounding and a twin's disturbance may stray.
int PreciseLowerer::width_of(const WireInfo& x) {
  return std::min(signed_width(x.encoded_size() + std::ldexp(1.0, x.scale - 40)), u248::bits);
}

bool PreciseLowerer::any_precise(std::span<const Wire> wires) {
  return std::ranges::any_of(wires, [&](Wire x) { return wires_[x].precise; });
}

Wire PreciseLowerer::define(WireInfo info, std::optional<Step> step) {
  info.precise = true;
  info.wide = info.wraps = info.fractional = false;
  info.twin = mode_ == Mode::twin;
  if (!fits(info)) {
    throw Error(wires_.node().describe() +
                " was planned without room for its result, which is a bug in Tercet");
  }
  return step ? wires_.define(info, std::move(*step)) : wires_.define(info);
}

Slot PreciseLowerer::emit(Step step, std::size_t size, Form form) {
  return wires_.emit(std::move(step), {.size = size, .form = form, .precise = true});
}

Wire PreciseLowerer::lifted(Wire x) {
  // Twice the limit of a secret, so that it can stand for any larger number in a comparison.
  constexpr double limit = 2 * largest_precise;
  if (wires_[x].bounds.magnitude() > limit) {
    const std::string complaint = fmt::format(
        "{}: a public operand is beyond {:.3g}: scale it down", wires_.node().describe(), limit);
    const auto checked = [=](double value) {
      if (std::abs(value) > limit) throw RangeError(complaint);
      return value;
    };
    x = map_public(x, checked, clamped(wires_[x].bounds, within(limit)));
  }
  const WireInfo& numbers = wires_[x];
  const std::optional<double> uniform = numbers.uniform_value();
  const bool whole = !numbers.fractional || (uniform && *uniform == std::trunc(*uniform));
  const int scale = whole ? 0 : precise;
  const Wire shares =
      define({.size = numbers.size,
              .scale = scale,
              .fraction_bits = precise,
              .bounds = held_bounds({.fraction_bits = precise, .bounds = numbers.bounds})},
             uniform ? steps::fill_precise(encode_long(*uniform, scale), numbers.size)
                     : steps::lift_precise(numbers.slot, scale));
  return mode_ == Mode::twin && !whole ? disturbed(shares) : shares;
}

// The protocol takes 63 bits. With s = [x < 0], x + 2^63 s - 2^62 has no more.
Wire PreciseLowerer::lengthened_whole(Wire x) {
  constexpr i128 quarter = i128{1} << 62;
  const Slot sign = wires_[fixed_.negative(x)].slot;
  WireInfo info = wires_[x];
  const Storage each{.size = info.size};
  const Slot top = wires_.emit(steps::times_constant(sign, 1, 63), each);
  const Slot rest = wires_.emit(
      steps::offset(wires_.emit(steps::add(info.slot, top), each), -quarter, false), each);
  const Slot low = emit(steps::offset(lengthened(rest, info.size), quarter, false), info.size);
  const Slot high = emit(steps::times_constant(lengthened(sign, info.size), 1, 63), info.size);
  info.fraction_bits = precise;
  return define(info, steps::subtract(low, high));
}

Wire PreciseLowerer::entered(Wire x) {
  if (wires_[x].precise)
    return wires_[x].fans_out ? replicate(x) : wires_[x].replicated.value_or(x);
  if (!wires_[x].secret()) return lifted(x);
  if (wires_[x].fraction_bits == 0 && is_point(wires_[x].bounds) &&
      wires_[x].encoded_size() < 0x1p53)
    return lifted(number(wires_[x].bounds.low(), wires_[x].size));
  return once(x, "lengthened", [&] {
    const Wire own = fixed_.settle(x, wires_[x].fraction_bits);
    if (!wires_[own].has_headroom()) return std::vector{lengthened_whole(own)};
    WireInfo info = wires_[own];
    info.fraction_bits = precise;
    info.slot = lengthened(info.slot, info.size);
    origins_.emplace(info.slot, own);
    return std::vector{define(info)};
  })[0];
}

Wire PreciseLowerer::replicate(Wire x) {
  if (!wires_[x].precise) return entered(x);
  WireInfo& original = wires_[x];
  if (original.replicated) return *original.replicated;
  const int excess = original.excess();
  if (original.form != Form::additive && excess <= 0) return x;

  const Wires::Serving serving(wires_, original.node);
  WireInfo info = original;
  info.form = Form::replicated;
  info.scale = std::min(info.scale, info.fraction_bits);
  info.bounds = held_bounds({.fraction_bits = info.fraction_bits, .bounds = info.bounds});
  wires_.emit(info, excess > 0 ? suite_.truncate(info.slot, excess) : suite_.reshare(info.slot));
  if (original.twin && excess > 0) info.slot = jittered(info, original);
  return original.replicated.emplace(wires_.define(info));
}

Slot PreciseLowerer::aligned(Wire x, int scale, Form form) {
  WireInfo info = wires_[x];
  if (form == Form::additive && info.form != form) {
    info.form = form;
    wires_.emit(info, steps::to_additive(info.slot));
  }
  if (info.scale < scale)
    wires_.emit(info, steps::times_constant(info.slot, 1, scale - info.scale));
  return info.slot;
}

std::optional<Wire> PreciseLowerer::origin_of(Wire x) {
  const auto found = origins_.find(wires_[x].slot);
  if (found == origins_.end() || wires_[found->second].scale != wires_[x].scale)
    return std::nullopt;
  return found->second;
}

Wire PreciseLowerer::shortened(Wire x, int fraction_bits) {
  if (const std::optional<Wire> origin = origin_of(x)) return fixed_.settle(*origin, fraction_bits);
  WireInfo info = wires_[x];
  info.fraction_bits = fraction_bits;
  const Wire rounded = confine(define(info), largest_shortened(fraction_bits));
  info = wires_[rounded];
  const Slot words = aligned(rounded, fraction_bits, Form::replicated);
  return wires_.define({.size = info.size,
                        .scale = fraction_bits,
                        .fraction_bits = fraction_bits,
                        .bounds = info.bounds},
                       steps::narrow(words));
}

// Each of the three components is rounded to the nearest by itself. Of an owner's sharing one is 0,
// and the other two then round in opposite directions.
Wire PreciseLowerer::settle_roughly(Wire x, int fraction_bits) {
  const WireInfo& given = wires_[x];
  if (!given.precise || given.form != Form::replicated || given.excess() > 0 ||
      given.scale <= fraction_bits || origin_of(x)) {
    return settle(x, fraction_bits);
  }
  const WireInfo info = wires_[confine(x, largest_shortened(fraction_bits))];
  return wires_.define({.size = info.size,
                        .scale = fraction_bits,
                        .fraction_bits = fraction_bits,
                        .bounds = info.bounds + within(std::ldexp(1.0, -fraction_bits))},
                       steps::round_off(info.slot, info.scale - fraction_bits));
}

Wire PreciseLowerer::settle(Wire x, int fraction_bits) {
  if (!is_precise(fraction_bits))
    return wires_[x].precise ? shortened(x, fraction_bits) : fixed_.settle(x, fraction_bits);
  if (wires_[x].precise && wires_[x].fraction_bits != fraction_bits)
    x = scale(x, 1, 1, fraction_bits);
  x = replicate(x);
  return wires_[x].bounds.magnitude() <= 2 * largest_precise ? x : confine(x, largest_precise);
}

Wire PreciseLowerer::rounded_from(Wire x, Wire whole) {
  if (mode_ != Mode::twin) return x;
  WireInfo info = wires_[replicate(x)];
  info.slot = jittered(info, wires_[whole]);
  return define(info);
}

Wire PreciseLowerer::assume(Wire x, const Bounds& bounds) {
  if (!wires_[x].precise) return fixed_.assume(x, bounds);
  WireInfo info = wires_[entered(x)];
  info.bounds = clamped(info.bounds, bounds);
  return define(info);
}

Wire PreciseLowerer::words(Wire x) {
  if (!wires_[x].precise) return fixed_.words(x);
  WireInfo info = wires_[replicate(x)];
  info.wraps = true;
  return wires_.define(info);
}

Wire PreciseLowerer::from_words(Wire words, int fraction_bits, const Bounds& bounds) {
  if (!wires_[words].precise) return fixed_.from_words(words, fraction_bits, bounds);
  WireInfo info = wires_[entered(words)];
  info.bounds = clamped(bounds, within(std::ldexp(largest_word, -info.scale)));
  return define(info);
}

Slot PreciseLowerer::finished(Wire x) {
  return aligned(settle(x, precise), precise, Form::replicated);
}

Wire PreciseLowerer::disturbed(Wire x) {
  WireInfo info = wires_[replicate(x)];
  info.slot = jittered(info, info);
  return define(info);
}

// With t for 2^-20, the direction is [0 < x] - [t < x] - [x < 0] + [x < -t].
Slot PreciseLowerer::jittered(const WireInfo& rounded, WireInfo whole) {
  const Bounds tiny = within(std::ldexp(1.0, -Accuracy::tiny_bits));
  if (rounded.scale != precise || rounded.bounds.low() > tiny.high() ||
      rounded.bounds.high() < tiny.low())
    return rounded.slot;
  if (std::exchange(whole.form, Form::replicated) == Form::additive)
    wires_.emit(whole, suite_.reshare(whole.slot));
  const Storage each{.size = rounded.size};
  const auto beyond = [&](const WireInfo& x, i128 margin, bool above) {
    const Slot rest = emit(steps::offset(x.slot, margin, above), x.size);
    return wires_.emit(suite_.negative(rest, std::max(width_of(x) + 1, precise)), each);
  };
  const auto tiny_on_side = [&](bool above) {
    const Slot nonzero = beyond(whole, 0, above);
    return wires_.emit(
        steps::subtract(nonzero,
                        beyond(rounded, i128{1} << (precise - Accuracy::tiny_bits), above)),
        each);
  };
  const Slot up = tiny_on_side(true);
  const Slot direction = wires_.emit(steps::subtract(up, tiny_on_side(false)), each);
  const Slot noise =
      emit(steps::times_random(lengthened(direction, each.size), Accuracy::jitter_bits), each.size);
  return emit(steps::add(rounded.slot, noise), each.size);
}

}  // namespace mpc
