#include "mpc/planner/lowerer.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "mpc/core/encoding.h"
#include "mpc/graph/intervals.h"
#include "mpc/planner/local_steps.h"
#include "tercet/error.h"

namespace mpc {

WireInfo Lowerer::result_of(const std::vector<Wire>& operands) {
  WireInfo result;
  bool fractional = false;
  for (const Wire operand : operands) {
    const WireInfo& info = wires_[operand];
    const std::optional<double> uniform = info.uniform_value();
    fractional = fractional || (info.fractional && (!uniform || *uniform != std::trunc(*uniform)));
    result.fraction_bits = std::max(result.fraction_bits, info.fraction_bits);
  }
  if (fractional && result.fraction_bits == 0) result.fraction_bits = usual_fraction_bits;
  result.scale = result.fraction_bits;
  result.wraps = std::ranges::any_of(operands, [&](Wire operand) {
    return wires_[operand].wraps &&
           (wires_[operand].fraction_bits == 0) == (result.fraction_bits == 0);
  });
  return result;
}

Wire Lowerer::define(WireInfo info, std::optional<Step> step) {
  if (info.wraps && !info.holds()) {
    // A wide real wraps only when it is settled, and may be scaled down into range before that.
    info.bounds = info.wide && info.fraction_bits > 0
                      ? within(std::ldexp(largest_encoded, 64 - info.scale))
                      : representable(info.fraction_bits);
  }
  const bool any_integer = info.scale == 0 && !info.wide && info.encoded_size() <= 0x1p63;
  if (!info.wraps && !info.holds() && !any_integer) {
    throw Error(wires_.node().describe() +
                " was planned without room for its result, which is a bug in Tercet");
  }
  return step ? wires_.define(info, std::move(*step)) : wires_.define(info);
}

Lowering::Facts Lowerer::facts(Wire x) {
  const WireInfo& info = wires_[x];
  const Type type{
      .secret = info.secret(), .fraction_bits = info.fraction_bits, .bounds = info.bounds};
  return {info.size, info.secret(), info.fraction_bits, held_bounds(type)};
}

// Element-wise steps take its value from its bounds, so it has no slot, and cannot go to `matmul`.
Wire Lowerer::number(double value, std::size_t size) {
  return wires_.define(
      {.size = size, .form = Form::clear, .bounds = exactly(value), .fractional = true});
}

Wire Lowerer::count_to(std::int64_t last) {
  return wires_.define({.size = static_cast<std::size_t>(last + 1),
                        .form = Form::clear,
                        .bounds = {0, static_cast<double>(last)}},
                       steps::count_to(last));
}

Wire Lowerer::map_public(Wire x, std::function<double(double)> fn, const Bounds& range) {
  const WireInfo& info = wires_[x];
  if (const std::optional<double> uniform = info.uniform_value())
    return number(fn(*uniform), info.size);
  return wires_.define(
      {.size = info.size, .form = Form::clear, .bounds = range, .fractional = true},
      steps::map_public(info.slot, std::move(fn)));
}

std::vector<Wire> Lowerer::once(Wire x, const std::string& name,
                                const std::function<std::vector<Wire>()>& compute) {
  const auto [entry, is_new] = computed_.try_emplace({x, name});
  if (is_new) entry->second = compute();
  return entry->second;
}

void Lowerer::guard(Wire x, double limit) {
  checks_.guard(wires_[wires_[x].awaits_rounding() ? x : settle(x, wires_[x].fraction_bits)],
                limit);
}

Wire Lowerer::settle(Wire x, int fraction_bits) {
  if (!wires_[x].secret()) {
    return wires_.define(forms_.align(x, {.scale = fraction_bits, .fraction_bits = fraction_bits}));
  }
  x = forms_.settle(wires_[x].fraction_bits == fraction_bits ? x : scale(x, 1, 1, fraction_bits));
  return wires_[x].wraps ? assume(x, {}) : x;
}

Wire Lowerer::require(Wire x, const Bounds& bounds, std::string_view complaint) {
  return contains(bounds, facts(x).bounds) ? x : forms_.require(x, bounds, complaint);
}

Wire Lowerer::assume(Wire x, const Bounds& bounds) {
  WireInfo info = wires_[forms_.cheapest(x)];
  info.bounds = clamped(info.bounds, bounds);
  info.wraps = false;
  return wires_.define(info);
}

Wire Lowerer::words(Wire x) {
  WireInfo info = wires_[forms_.settle(x)];
  info.bounds = info.bounds * exactly(std::ldexp(1.0, info.scale));
  info.scale = info.fraction_bits = 0;
  info.wraps = true;
  return wires_.define(info);
}

Wire Lowerer::from_words(Wire words, int fraction_bits, const Bounds& bounds) {
  WireInfo info = wires_[forms_.cheapest(words)];
  info.scale = info.fraction_bits = fraction_bits;
  info.bounds = clamped(bounds, within(std::ldexp(0x1p63, -fraction_bits)));
  info.wraps = false;
  return wires_.define(info);
}

}  // namespace mpc
