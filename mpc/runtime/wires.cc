#include "mpc/runtime/wires.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "mpc/core/encoding.h"
#include "mpc/graph/intervals.h"
#include "mpc/runtime/local_steps.h"
#include "mpc/runtime/protocol_steps.h"
#include "tercet/error.h"

namespace mpc {

bool proven(const Bounds& bounds, int scale, bool wide) {
  return std::ldexp(bounds.magnitude(), wide ? scale - 64 : scale) <= largest_encoded;
}

Slot Wires::add_step(Step step) {
  steps_.push_back(std::move(step));
  return steps_.size() - 1;
}

Wire Wires::define(WireInfo info, std::optional<Step> step) {
  if (step) info.slot = add_step(std::move(*step));
  info.fans_out = false;
  info.settled = info.extended = std::nullopt;
  wires_.push_back(info);
  return static_cast<Wire>(wires_.size() - 1);
}

Wire Wires::settle(Wire x) {
  WireInfo& original = (*this)[x];
  if (original.settled) return *original.settled;
  WireInfo info = original;
  const int excess = info.scale - info.fraction_bits;
  if (info.form == Form::clear || (excess == 0 && info.form == Form::replicated && !info.wide)) {
    return x;
  }

  if (excess > 0) info.slot = add_step(steps::truncate(info.slot, excess));
  if (info.wide) info.slot = add_step(steps::narrow(info.slot));
  if (excess == 0 && info.form == Form::additive) info.slot = add_step(steps::reshare(info.slot));
  info.form = Form::replicated;
  info.wide = false;
  info.scale = info.fraction_bits;
  info.bounds = held_bounds({.fraction_bits = info.fraction_bits, .bounds = info.bounds});
  return original.settled.emplace(define(info));
}

Wire Wires::cheapest(Wire x) {
  const WireInfo& info = (*this)[x];
  return info.settled || info.fans_out ? settle(x) : x;
}

Wire Wires::extend(Wire x) {
  WireInfo& settled = (*this)[settle(x)];
  if (!settled.extended) {
    WireInfo info = settled;
    info.wide = true;
    settled.extended = define(info, steps::extend(info.slot));
  }
  return *settled.extended;
}

Wire Wires::align(Wire x, int scale, Form form, bool wide) {
  WireInfo info = (*this)[x];
  if (info.form == Form::clear) {
    const Type type{.kind = node_->type.kind, .fraction_bits = node_->type.fraction_bits};
    if (!info.bounds.known())
      info.slot = add_step(steps::check_fits(info.slot, type, node_->describe()));
    info.slot = add_step(steps::lift(info.slot, scale, wide));
    info.form = Form::replicated;
    info.wide = wide;
    info.scale = scale;
  }
  if (form == Form::additive && info.form != form) {
    info.slot = add_step(steps::to_additive(info.slot));
    info.form = form;
  }
  if (info.scale < scale)
    info.slot = add_step(steps::times_constant(info.slot, 1, scale - info.scale));
  info.scale = scale;
  return define(info);
}

Wire Wires::convert(Wire x, const Type& type) {
  require_fits((*this)[x].bounds);
  if ((*this)[x].form != Form::clear && (*this)[x].fraction_bits == type.fraction_bits)
    return settle(x);
  x = settle(x);
  WireInfo info =
      (*this)[align(x, std::max((*this)[x].scale, type.fraction_bits), Form::replicated, false)];
  info.fraction_bits = type.fraction_bits;
  return settle(define(info));
}

void Wires::require_fits(const Bounds& bounds) const {
  const Type& type = node_->type;
  // Integers are never truncated, so they have the whole ring.
  const int headroom = type.kind == Kind::integer ? 1 : 0;
  if (!bounds.known() || proven(bounds, type.fraction_bits - headroom, false)) return;
  throw RangeError(fmt::format(
      "{}: the declared bounds allow a value of {:.3g}, and its type holds {:.3g}: declare tighter "
      "bounds, or scale the inputs down",
      node_->describe(), bounds.magnitude(),
      std::ldexp(largest_encoded, headroom - type.fraction_bits)));
}

}  // namespace mpc
