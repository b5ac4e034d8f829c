#include "mpc/planner/forms.h"

#include <fmt/format.h>

#include <utility>

#include "mpc/core/encoding.h"
#include "mpc/graph/intervals.h"
#include "mpc/planner/local_steps.h"
#include "tercet/sources.h"

namespace mpc {

std::string too_large_for(int fraction_bits) {
  if (fraction_bits == 0) {
    return "a result does not fit a 64-bit integer: use smaller values, or ask for wrapping";
  }
  return fmt::format(
      "a result is beyond the {:.3g} that a real with {} fraction bits can hold: "
      "scale the values down, or use fewer fraction bits",
      representable(fraction_bits).high(), fraction_bits);
}

Wire Forms::replicate(Wire x) {
  WireInfo& original = wires_[x];
  if (original.replicated) return *original.replicated;
  if (original.form != Form::additive && original.excess() == 0) return x;

  const Wires::Serving serving(wires_, original.node);
  WireInfo info = original;
  info.form = Form::replicated;
  info.scale = info.fraction_bits;
  info.bounds = held_bounds({.fraction_bits = info.fraction_bits, .bounds = info.bounds});
  const int excess = original.excess();
  return original.replicated.emplace(wires_.define(
      info, excess > 0 ? suite_.truncate(info.slot, excess) : suite_.reshare(info.slot)));
}

Wire Forms::settle(Wire x) {
  WireInfo& original = wires_[x];
  if (!original.secret()) return x;
  if (original.settled) return *original.settled;

  const Wires::Serving serving(wires_, original.node);
  const Bounds range = representable(original.fraction_bits);
  // Bounds are doubles, and so cannot be trusted right up to the last integer.
  if (original.wide && original.fraction_bits == 0)
    original.bounds = original.bounds * Bounds(1, 1 + 0x1p-30);
  if (original.wide && original.excess() == 0 && original.form == Form::additive &&
      original.bounds.magnitude() < range.high()) {
    WireInfo narrow = original;  // Resharing half as much.
    narrow.wide = false;
    return original.settled.emplace(replicate(wires_.define(narrow, steps::narrow(narrow.slot))));
  }

  Wire settled = replicate(x);
  WireInfo& info = wires_[settled];
  if (info.wraps) {
    if (!contains(range / 2, info.bounds)) info.bounds = range;
  } else if (!info.wide && !contains(range, info.bounds) && checks_.may_guard()) {
    checks_.guard(info, range.high() / 256);  // Leaves room for the sums that follow.
  } else if (info.wide || info.fraction_bits > 0) {
    checks_.check(info, range, too_large_for(info.fraction_bits));
  }
  if (info.wide) {
    WireInfo narrow = info;
    narrow.wide = false;
    const Wire wide = std::exchange(settled, wires_.define(narrow, steps::narrow(info.slot)));
    if (!info.wraps) wires_[settled].widened = wide;
  }
  return original.settled.emplace(settled);
}

Wire Forms::cheapest(Wire x) {
  const WireInfo& info = wires_[x];
  if (info.settled) return *info.settled;
  if (!info.fans_out) return info.replicated.value_or(x);
  return info.wide ? settle(x) : replicate(x);
}

Wire Forms::widen(Wire x) {
  x = wires_[x].settled.value_or(replicate(x));
  WireInfo& narrow = wires_[x];
  if (narrow.wide) return x;
  if (!narrow.widened) {
    WireInfo info = narrow;
    info.wide = true;
    narrow.widened =
        narrow.has_headroom() ? wires_.define(info, suite_.extend(info.slot)) : widen_any(x);
  }
  // A check may have tightened one of the two since.
  wires_[*narrow.widened].bounds = clamped(wires_[*narrow.widened].bounds, narrow.bounds);
  wires_.safety().wide = true;
  return *narrow.widened;
}

// With s = [x < 0], the word x + 2^63 s - 2^62 has headroom; widen it and s, and undo that.
Wire Forms::widen_any(Wire x) {
  WireInfo info = wires_[x];
  const Storage narrow{.size = info.size};
  const Storage wide{.size = info.size, .wide = true};
  const Slot sign = wires_.emit(suite_.negative(info.slot, 64), narrow);
  Slot folded = wires_.emit(
      steps::add(info.slot, wires_.emit(steps::times_constant(sign, 1, 63), narrow)), narrow);
  folded = wires_.emit(
      suite_.extend(wires_.emit(steps::offset(folded, -(i128{1} << 62), false), narrow)), wide);
  const Slot top =
      wires_.emit(steps::times_constant(wires_.emit(suite_.extend(sign), wide), 1, 63), wide);
  info.wide = true;
  return wires_.define(
      info, steps::offset(wires_.emit(steps::subtract(folded, top), wide), i128{1} << 62, false));
}

WireInfo Forms::align(Wire x, const WireInfo& like) {
  WireInfo info = wires_[x];
  if (!info.secret()) {
    const Bounds range = representable(like.fraction_bits);
    const std::optional<double> uniform = info.uniform_value();
    const bool fits = contains(range, info.bounds);
    if (!fits) {
      const Type type{.kind = like.fraction_bits > 0 ? Kind::real : Kind::integer,
                      .fraction_bits = like.fraction_bits};
      if (uniform) wires_.emit(info, steps::evaluate(constant(*uniform), {}));
      wires_.emit(info, steps::check_fits(info.slot, type, wires_.node().describe()));
    }
    info.form = Form::replicated;
    info.fractional = false;
    info.wide = like.wide;
    // Rounded to the type first, so that a later truncation does not round it again.
    info.scale = info.fraction_bits = like.fraction_bits;
    info.bounds =
        held_bounds({.fraction_bits = like.fraction_bits, .bounds = clamped(info.bounds, range)});
    wires_.emit(info, uniform && fits ? steps::fill(*uniform, info.scale, info.wide, info.size)
                                      : steps::lift(info.slot, info.scale, info.wide));
  }
  if (like.form == Form::additive && info.form != Form::additive) {
    info.form = Form::additive;
    wires_.emit(info, steps::to_additive(info.slot));
  }
  if (info.scale < like.scale)
    wires_.emit(info, steps::times_constant(info.slot, 1, like.scale - info.scale));
  info.scale = like.scale;
  return info;
}

Wire Forms::require(Wire x, const Bounds& bounds, std::string_view complaint) {
  x = wires_[x].settled.value_or(replicate(x));
  const Wire tested = checks_.can_check(wires_[x], bounds) ? x : widen(x);
  checks_.check(wires_[tested], bounds, complaint);
  wires_[x].bounds = wires_[tested].bounds;
  return x;
}

Wire Forms::confine(Wire x, double limit) {
  x = wires_[x].settled.value_or(replicate(x));
  if (wires_[x].wide || !checks_.may_guard()) {
    return require(x, within(limit), too_large_for(wires_.node().type.fraction_bits));
  }
  checks_.guard(wires_[x], limit);
  return x;
}

}  // namespace mpc
