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

Wire Lowerer::where_positive(Wire test, Wire x, bool settled) {
  const std::size_t size = wires_[test].size;
  const Bounds known = facts(test).bounds;
  if (known.low() > 0) return x;
  if (known.high() <= 0) return settle(number(0, size), wires_[x].fraction_bits);
  const Wire odd = once(test, "odd if positive", [&] {
    const auto [slot, width] = compared(subtract(number(0, size), forms_.replicate(test)));
    return std::vector{wires_.define({.size = size, .form = Form::additive, .wraps = true},
                                     suite_.odd_if_negative(slot, width))};
  })[0];

  const bool rounds = wires_[x].awaits_rounding() && !wires_[x].fans_out;
  WireInfo kept = wires_[rounds               ? x
                         : wires_[x].secret() ? forms_.settle(x)
                                              : settle(x, wires_[x].fraction_bits)];
  const Slot bit = wires_[odd].slot;
  const Step step = rounds    ? suite_.truncate_select(bit, kept.slot, kept.excess())
                    : settled ? suite_.times_bit(bit, kept.slot)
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
  WireInfo info = wires_[x];
  if (!info.awaits_rounding() || info.bounds.low() >= 0) return relu(x);
  const int bits = info.excess();
  info.form = Form::replicated;
  info.scale = info.fraction_bits;
  info.bounds = facts(x).bounds;
  const int width = std::min(info.width(), 64 - bits);
  info.bounds = {0, std::max(info.bounds.high(), 0.0)};
  return wires_.define(info, suite_.truncate_relu(info.slot, bits, width));
}

}  // namespace mpc
