#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "mpc/core/encoding.h"
#include "mpc/graph/intervals.h"
#include "mpc/planner/lowerer.h"
#include "mpc/protocols/common/function_forms.h"
#include "tercet/error.h"

namespace mpc {
namespace {

void require_of_op(bool condition, const Node& node) {
  if (!condition)
    throw Error(node.describe() +
                " was lowered without the bounds it needs, which is a bug in Tercet");
}

// Bounds on log2 and exp2 without libm, whose last bit differs between hosts: on [1, 2], log2(m)
// lies within 0.0861 above the chord m - 1.
double chord_log2(double x) { return std::ilogb(x) + std::scalbn(x, -std::ilogb(x)) - 1; }

double chord_exp2(double t) {
  return std::ldexp(1 + t - std::floor(t), static_cast<int>(std::floor(t)));
}

constexpr double chord_gap = 0.087;

}  // namespace

Wire Lowerer::rounded(Wire x, int fraction_bits) {
  const Wire cheap = forms_.cheapest(x);
  const WireInfo& info = wires_[cheap];
  const bool ready = info.form == Form::additive && info.scale == fraction_bits &&
                     info.excess() == 0 && !info.wide && info.has_headroom();
  return ready ? cheap : settle(x, fraction_bits);
}

Wire Lowerer::log2(Wire x) {
  x = forms_.settle(x);
  if (!wires_[x].has_headroom()) {
    x = require(x, {0, largest_encoded}, "an integer argument is beyond 4.6e18: scale it down");
  }
  const WireInfo& argument = wires_[x];
  require_of_op(argument.bounds.low() > 0, wires_.node());
  const Bounds range(
      chord_log2(std::max(argument.bounds.low(), std::ldexp(1.0, -argument.scale))) - 0x1p-20,
      chord_log2(argument.bounds.high()) + chord_gap);
  const Wire of_word = wires_.define({.size = argument.size,
                                      .form = Form::additive,
                                      .scale = exponent_fraction_bits,
                                      .fraction_bits = exponent_fraction_bits,
                                      .bounds = range + exactly(argument.scale)},
                                     suite_.log2(argument.slot, std::max(argument.width() - 1, 1)));
  return subtract(of_word, number(argument.scale, argument.size));
}

Wire Lowerer::exp2(Wire t, int fraction_bits) {
  const Bounds range = facts(t).bounds;
  require_of_op(range.low() + fraction_bits >= -1 + 0x1p-10 && range.high() + fraction_bits < 62,
                wires_.node());
  const WireInfo& exponent =
      wires_[rounded(add(rounded(t, exponent_fraction_bits), number(fraction_bits, wires_[t].size)),
                     exponent_fraction_bits)];
  const Bounds values(chord_exp2(range.low() - chord_gap),
                      chord_exp2(range.high()) * (1 + 0x1p-20));
  return wires_.define(
      {.size = exponent.size,
       .scale = fraction_bits,
       .fraction_bits = fraction_bits,
       .bounds = clamped(held_bounds({.fraction_bits = fraction_bits, .bounds = values}),
                         representable(fraction_bits))},
      suite_.exp2(exponent.slot));
}

Wire Lowerer::series(Wire x, const FourierSeries& table, const Bounds& range, int fraction_bits) {
  const WireInfo& argument =
      wires_[rounded(x, std::min(wires_[x].fraction_bits, series_input_bits))];
  Step step = suite_.series(argument.slot, argument.scale, table);
  step.name += fmt::format(" of {} harmonics at {}", table.harmonics.size(), table.step);
  const Wire fine = wires_.define({.size = argument.size,
                                   .form = Form::additive,
                                   .scale = exponent_fraction_bits,
                                   .fraction_bits = exponent_fraction_bits,
                                   .bounds = range},
                                  std::move(step));
  return scale(fine, 1, 1, fraction_bits);
}

}  // namespace mpc
