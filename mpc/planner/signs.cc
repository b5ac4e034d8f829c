#include <algorithm>
#include <utility>

#include "mpc/graph/intervals.h"
#include "mpc/planner/local_steps.h"
#include "mpc/planner/lowerer.h"

namespace mpc {

Wire Lowerer::lifted(double value, std::size_t size) { return settle(number(value, size), 0); }

std::pair<Slot, int> Lowerer::compared(Wire x) {
  WireInfo info = wires_[wires_[x].settled.value_or(forms_.replicate(x))];
  const int width = info.width();
  if (info.wide && width <= 64) {
    info.wide = false;
    wires_.emit(info, steps::narrow(info.slot));
  }
  return {info.slot, width};
}

Wire Lowerer::negative(Wire x) {
  const Bounds known = facts(x).bounds;
  if (known.low() >= 0 || known.high() < 0) return lifted(known.high() < 0 ? 1 : 0, wires_[x].size);
  const auto [slot, width] = compared(x);
  return wires_.define({.size = wires_[x].size, .bounds = {0, 1}}, suite_.negative(slot, width));
}

Slot Lowerer::odd_if_positive(Wire x) {
  const std::size_t size = wires_[x].size;
  const auto compare = [&] {
    if (const auto known = signs_.extract(wires_[x].slot))
      return std::vector{
          wires_.define({.slot = known.mapped()(), .size = size, .form = Form::additive})};
    const auto [slot, width] = compared(subtract(number(0, size), forms_.replicate(x)));
    return std::vector{
        wires_.define({.size = size, .form = Form::additive}, suite_.odd_if_negative(slot, width))};
  };
  return wires_[once(x, "odd if positive", compare)[0]].slot;
}

Wire Lowerer::where_positive(Wire test, Wire x, bool settled) {
  const std::size_t size = wires_[test].size;
  const Bounds known = facts(test).bounds;
  if (known.low() > 0) return x;
  if (known.high() <= 0) return settle(number(0, size), wires_[x].fraction_bits);

  const bool rounds = wires_[x].awaits_rounding() && !wires_[x].fans_out;
  WireInfo kept = wires_[rounds               ? x
                         : wires_[x].secret() ? forms_.settle(x)
                                              : settle(x, wires_[x].fraction_bits)];
  const Slot bit = odd_if_positive(test);
  const Step step = rounds    ? suite_.truncate_select(bit, kept.slot, kept.excess())
                    : settled ? suite_.times_bit(bit, kept.slot, 64)
                              : suite_.times_bit_additive(bit, kept.slot);
  kept.form = rounds || settled ? Form::replicated : Form::additive;
  kept.scale = kept.fraction_bits;
  kept.bounds = hull(held_bounds({.fraction_bits = kept.scale, .bounds = kept.bounds}), exactly(0));
  return wires_.define(kept, step);
}

Wire Lowerer::greatest(std::span<const Wire> parts) {
  WireInfo info = wires_[forms_.settle(parts[0])];
  std::vector<Slot> slots;
  for (const Wire part : parts) {
    const WireInfo& each = wires_[forms_.settle(part)];
    slots.push_back(each.slot);
    info.bounds = hull(info.bounds, each.bounds);
  }
  WireInfo gap = info;
  gap.bounds = info.bounds + -info.bounds;
  return wires_.define(info, suite_.greatest(std::move(slots), gap.width()));
}

// Until the winner is extended, only the low `ring` bits of any word are right. A comparison of a
// lead reads no more.
std::vector<Wire> Lowerer::knock_out(Wire x, std::span<const View> entrants,
                                     std::span<const Lowering::Match> matches) {
  const bool rounds = wires_[x].awaits_rounding();
  if (!rounds) x = forms_.settle(x);
  const int bits = wires_[x].fraction_bits;
  const auto size = static_cast<std::size_t>(entrants[0].shape.size());
  const WireInfo winner{
      .size = size, .scale = bits, .fraction_bits = bits, .bounds = facts(x).bounds};
  WireInfo lead = winner;
  lead.bounds = within(2 * std::max(winner.bounds.magnitude(), std::ldexp(1.0, -bits)));
  const int ring = lead.width();

  Slot all = wires_[x].slot;
  if (rounds) {
    all = wires_.emit(suite_.truncate_low(all, wires_[x].excess(), ring), {.size = wires_[x].size});
  }
  std::vector<Slot> standing;
  for (const View& view : entrants)
    standing.push_back(wires_.emit(steps::gather(all, view), {.size = size}));
  std::vector<Wire> results;
  for (const auto [first, second] : matches) {
    const Wire ahead = results.emplace_back(
        wires_.define(lead, steps::subtract(standing[second], standing[first])));
    const Slot gain = wires_.emit(
        suite_.times_bit(odd_if_positive(ahead), wires_[ahead].slot, ring), {.size = size});
    standing[first] = wires_.emit(steps::add(standing[first], gain), {.size = size});
  }
  results.push_back(wires_.define(winner, suite_.extend_low(standing[0], ring)));
  return results;
}

Wire Lowerer::relu(Wire x) {
  if (wires_[x].bounds.low() >= 0) return x;
  // Its gradient may be the other user, and then needs no comparison of its own.
  if (wires_[x].fans_out && wires_[x].fraction_bits > 0 && !wires_[x].wraps && !wires_[x].wide)
    return assume(where_positive(x, x, true), {0, infinity});
  WireInfo info = wires_[wires_[x].wide ? forms_.settle(x) : forms_.replicate(x)];
  const int width = info.width();
  info.bounds = {0, std::max(info.bounds.high(), 0.0)};
  return wires_.define(info, suite_.relu(info.slot, width));
}

Wire Lowerer::round_and_relu(Wire x) {
  // In a smaller tensor, the guard would cost more than it saves.
  constexpr std::size_t least_guarded = 4096;
  if (!wires_[x].awaits_rounding() || wires_[x].bounds.low() >= 0) return relu(x);
  if (wires_[x].size >= least_guarded && checks_.may_guard() && !wires_[x].wraps)
    guard(x, most_activation);
  WireInfo info = wires_[x];
  const int bits = info.excess();
  info.form = Form::replicated;
  info.scale = info.fraction_bits;
  info.bounds = facts(x).bounds;
  const int width = std::min(info.width(), 64 - bits);
  info.bounds = {0, std::max(info.bounds.high(), 0.0)};
  const Slot unrounded = info.slot;
  wires_.emit(info, suite_.truncate_relu(unrounded, bits, width, false));
  signs_[info.slot] = [=, this, node = wires_.serving()] {
    const Wires::Serving serving(wires_, node);
    const Slot both = wires_.emit(suite_.truncate_relu(unrounded, bits, width, true),
                                  {.size = info.size, .wide = true});
    wires_.replace(info.slot, steps::narrow(both));
    return wires_.emit(steps::upper_halves(both), {.size = info.size, .form = Form::additive});
  };
  return wires_.define(info);
}

}  // namespace mpc
