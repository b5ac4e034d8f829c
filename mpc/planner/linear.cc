#include <algorithm>
#include <cmath>

#include "mpc/core/encoding.h"
#include "mpc/graph/intervals.h"
#include "mpc/planner/local_steps.h"
#include "mpc/planner/lowerer.h"
#include "mpc/protocols/scheduler/chunks.h"

namespace mpc {
namespace {

// Blocks of fewer terms save too little to be worth a pass.
constexpr double least_block = 4;

WireInfo summed(WireInfo info, std::size_t terms) {
  info.bounds = info.bounds * exactly(static_cast<double>(terms));
  return info;
}

// The size up to which any `terms` elements of x have a sum that fits.
double largest_term(const WireInfo& x, std::size_t terms) {
  return representable(x.fraction_bits).high() / 4 / static_cast<double>(terms);
}

// How many elements of x can be summed with headroom left.
double longest_block(const WireInfo& x) {
  return x.wide || x.wraps ? 0 : std::floor(largest_encoded / (x.encoded_size() * (1 + 0x1p-30)));
}

}  // namespace

View repeated_run(std::size_t copies, std::size_t length, double run) {
  const Shape shape{static_cast<std::int64_t>(copies), static_cast<std::int64_t>(length)};
  return {shape, {0, 1}, static_cast<std::int64_t>(run) * shape[1]};
}

// The result of a linear step on the operands as they are now.
WireInfo Lowerer::common_form(const std::vector<Wire>& operands, const BoundsRule& rule) {
  WireInfo result = result_of(operands);
  std::vector<Bounds> bounds;
  for (const Wire operand : operands) {
    const WireInfo& each = wires_[operand];
    if (each.form == Form::additive) result.form = Form::additive;
    result.wide = result.wide || each.wide;
    result.scale = std::max(result.scale, each.scale);
    const Bounds lifted = clamped(each.bounds, representable(result.fraction_bits));
    bounds.push_back(each.secret()
                         ? each.bounds
                         : held_bounds({.fraction_bits = result.fraction_bits, .bounds = lifted}));
  }
  result.bounds = rule(bounds);
  return result;
}

// Brings the operands of a linear step to one form, ring and scale in which its result holds.
WireInfo Lowerer::align_all(std::vector<Wire> operands, const BoundsRule& rule, bool only_moves,
                            std::vector<Slot>& slots) {
  const auto each_secret = [&](auto change) {
    for (Wire& operand : operands) {
      if (wires_[operand].secret()) operand = change(operand);
    }
  };
  const auto fits = [&] {
    const WireInfo result = common_form(operands, rule);
    const bool plain = result.excess() == 0 && !result.wide;
    return result.holds() || (plain && (result.wraps || (only_moves && result.fraction_bits == 0)));
  };

  each_secret([&](Wire x) { return forms_.cheapest(x); });
  // Bounds describe a value as it will be revealed, so what wraps must do so in 64 bits.
  const auto narrow = [&](Wire x) { return wires_[x].secret() && !wires_[x].wide; };
  const WireInfo type = result_of(operands);
  if (std::ranges::any_of(operands, narrow) || (type.wraps && type.fraction_bits == 0)) {
    each_secret([&](Wire x) { return wires_[x].wide ? forms_.settle(x) : x; });
  }
  if (!fits()) each_secret([&](Wire x) { return forms_.settle(x); });
  if (!fits() && checks_.may_guard()) {
    const double limit = representable(type.fraction_bits).high() / 256;
    for (const Wire x : operands) {
      if (wires_[x].secret()) checks_.guard(wires_[x], limit);
    }
  }
  if (!fits()) each_secret([&](Wire x) { return forms_.widen(x); });

  const WireInfo result = common_form(operands, rule);
  for (const Wire operand : operands) slots.push_back(forms_.align(operand, result).slot);
  return result;
}

Wire Lowerer::add(Wire x, Wire y) {
  std::vector<Slot> slots;
  WireInfo sum = align_all({x, y}, [](const auto& b) { return b[0] + b[1]; }, false, slots);
  sum.size = wires_[x].size;
  return define(sum, steps::add(slots[0], slots[1]));
}

Wire Lowerer::subtract(Wire x, Wire y) {
  std::vector<Slot> slots;
  WireInfo difference = align_all({x, y}, [](const auto& b) { return b[0] + -b[1]; }, false, slots);
  difference.size = wires_[x].size;
  return define(difference, steps::subtract(slots[0], slots[1]));
}

Wire Lowerer::interleave(std::span<const Wire> parts, std::size_t blocks) {
  const auto hull_of_all = [](const std::vector<Bounds>& each) {
    Bounds all = each[0];
    for (const Bounds& part : each) all = hull(all, part);
    return all;
  };
  std::vector<Slot> slots;
  WireInfo whole = align_all({parts.begin(), parts.end()}, hull_of_all, true, slots);
  for (const Wire part : parts) whole.size += wires_[part].size;
  return define(whole, steps::interleave(slots, blocks));
}

Wire Lowerer::gather(Wire x, const View& view) {
  const auto size = static_cast<std::size_t>(view.shape.size());
  WireInfo info = wires_[size > wires_[x].size ? forms_.settle(x) : forms_.cheapest(x)];
  const Wires::Serving blamed(wires_,
                              info.excess() > 0 || info.wide ? info.node : wires_.serving());
  info.size = size;
  if (info.uniform_value()) return wires_.define(info);
  return wires_.define(
      info, info.secret() ? steps::gather(info.slot, view) : steps::gather_public(info.slot, view));
}

Wire Lowerer::take(Wire x, Wire rows, std::size_t length) {
  const WireInfo& positions = wires_[rows];
  if (const std::optional<double> row = positions.uniform_value())
    return gather(x, repeated_run(positions.size, length, *row));
  WireInfo info = wires_[forms_.settle(x)];
  info.size = positions.size * length;
  return wires_.define(info, steps::take(info.slot, positions.slot, length));
}

Wire Lowerer::add_rows(Wire x, Wire rows, std::size_t length, std::size_t size,
                       std::optional<Party> owner) {
  WireInfo totals = for_totals(x, wires_[rows].size);
  totals.bounds = hull(totals.bounds, exactly(0));
  emit_add_rows(totals, rows, length, size, owner);
  return define(totals);
}

void Lowerer::emit_add_rows(WireInfo& totals, Wire rows, std::size_t length, std::size_t size,
                            std::optional<Party> owner) {
  const WireInfo& ids = wires_[rows];
  const Storage all{.size = totals.size, .wide = totals.wide, .precise = totals.precise};
  totals.size = size;
  if (owner) totals.form = Form::additive;
  wires_.emit(totals, owner ? suite_.owners_totals(totals.slot, all, ids.slot, ids.size,
                                                   size / length, *owner)
                            : steps::add_rows(totals.slot, ids.slot, length, size));
}

Wire Lowerer::pad(Wire x, const View& view, std::size_t size) {
  WireInfo info = wires_[forms_.settle(x)];
  info.size = size;
  info.bounds = hull(info.bounds, exactly(0));
  return wires_.define(info, steps::scatter(info.slot, view, size));
}

Wire Lowerer::sum(Wire x, const Shape& shape, const Ints& axes) {
  const Shape kept = reduced_shape(shape, axes, true);
  std::size_t terms = 1;
  for (const std::int64_t axis : axes) terms *= shape[axis];
  if (terms == 1) return x;

  // A sum is small, so it pays to truncate it even if x will be truncated as well.
  x = wires_[x].settled.value_or(wires_[x].replicated.value_or(x));
  const auto fits = [&] {
    const WireInfo& info = wires_[x];
    return summed(info, terms).holds() || (info.wraps && info.excess() == 0 && !info.wide);
  };
  const auto in_blocks = [&] {
    return shape.size() > 0 && longest_block(wires_[x]) >= least_block;
  };

  if (!fits() && wires_[x].excess() > 0 && in_blocks()) return sum_in_blocks(x, shape, axes);
  if (!fits()) x = forms_.settle(x);
  if (!fits() && checks_.may_guard()) checks_.guard(wires_[x], largest_term(wires_[x], terms));
  if (!fits() && in_blocks()) return sum_in_blocks(x, shape, axes);
  if (!fits()) x = forms_.widen(x);

  WireInfo total = summed(wires_[x], terms);
  total.size = kept.size();
  if (total.size == 1) return define(total, steps::total(total.slot));
  return define(total, steps::scatter(total.slot, broadcast_view(kept, shape), total.size));
}

Wire Lowerer::prefix_sums(Wire x, const Shape& shape, std::int64_t axis, bool reverse) {
  const auto terms = static_cast<std::size_t>(shape[axis]);
  if (terms < 2) return x;
  const WireInfo totals = for_totals(x, terms);
  return define(totals, steps::prefix_sums(totals.slot, shape, axis, reverse));
}

WireInfo Lowerer::for_totals(Wire x, std::size_t terms) {
  x = forms_.settle(x);
  const auto running = [&] {
    WireInfo totals = summed(wires_[x], terms);
    totals.bounds = hull(totals.bounds, wires_[x].bounds);
    return totals;
  };
  const auto fits = [&] { return running().holds() || wires_[x].wraps; };
  if (!fits() && checks_.may_guard()) checks_.guard(wires_[x], largest_term(wires_[x], terms));
  if (!fits()) x = forms_.widen(x);
  return running();
}

// Sums blocks that fit, so that only their totals are truncated or widened.
Wire Lowerer::sum_in_blocks(Wire x, const Shape& shape, const Ints& axes) {
  WireInfo info = wires_[x];
  const std::int64_t results = reduced_shape(shape, axes, true).size();
  // The steps that make x can then fuse with its sum.
  if (results == 1 && info.size > chunk_elements &&
      longest_block(info) >= least_block * chunk_elements) {
    const std::size_t chunks = (info.size + chunk_elements - 1) / chunk_elements;
    info = summed(info, chunk_elements);
    info.size = chunks;
    return sum(wires_.define(info, steps::chunk_totals(info.slot)),
               {static_cast<std::int64_t>(chunks)}, {0});
  }

  const std::vector<bool> reduced = axis_flags(shape, axes);
  Ints order;
  for (std::int64_t axis = 0; axis < shape.rank(); ++axis) {
    if (!reduced[axis]) order.push_back(axis);
  }
  order.insert(order.end(), axes.begin(), axes.end());
  if (!std::ranges::is_sorted(order))
    wires_.emit(info, steps::gather(info.slot, transposed_view(shape, order)));

  const std::int64_t terms = shape.size() / results;
  const auto block = static_cast<std::int64_t>(longest_block(info));
  const std::int64_t blocks = (terms + block - 1) / block;
  info = summed(info, block);
  info.size = results * blocks;
  return sum(wires_.define(info, steps::block_sums(info.slot, terms, block)), {results, blocks},
             {1});
}

}  // namespace mpc
