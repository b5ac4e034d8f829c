#include <algorithm>
#include <numeric>

#include "mpc/core/axes.h"
#include "mpc/graph/intervals.h"
#include "mpc/planner/local_steps.h"
#include "mpc/planner/precise/precise_lowerer.h"

namespace mpc {

// Brings the operands of a linear step to one form and scale in which its result fits.
WireInfo PreciseLowerer::align_all(std::vector<Wire> operands, const BoundsRule& rule,
                                   std::vector<Slot>& slots) {
  const auto common_form = [&] {
    WireInfo result;
    std::vector<Bounds> bounds;
    for (const Wire operand : operands) {
      const WireInfo& each = wires_[operand];
      if (each.form == Form::additive) result.form = Form::additive;
      result.scale = std::max(result.scale, each.scale);
      result.fraction_bits = std::max(result.fraction_bits, each.fraction_bits);
      bounds.push_back(each.bounds);
    }
    result.bounds = rule(bounds);
    return result;
  };
  for (Wire& operand : operands) operand = entered(operand);
  if (!fits(common_form())) {
    for (Wire& operand : operands) operand = settle(operand, precise);
  }
  const WireInfo result = common_form();
  for (const Wire operand : operands) slots.push_back(aligned(operand, result.scale, result.form));
  return result;
}

Wire PreciseLowerer::add(Wire x, Wire y) {
  if (!any_precise({x, y})) return fixed_.add(x, y);
  std::vector<Slot> slots;
  WireInfo sum = align_all({x, y}, [](const auto& b) { return b[0] + b[1]; }, slots);
  sum.size = wires_[x].size;
  return define(sum, steps::add(slots[0], slots[1]));
}

Wire PreciseLowerer::subtract(Wire x, Wire y) {
  if (!any_precise({x, y})) return fixed_.subtract(x, y);
  std::vector<Slot> slots;
  WireInfo gap = align_all({x, y}, [](const auto& b) { return b[0] + -b[1]; }, slots);
  gap.size = wires_[x].size;
  return define(gap, steps::subtract(slots[0], slots[1]));
}

Wire PreciseLowerer::interleave(std::span<const Wire> parts, std::size_t blocks) {
  if (!any_precise(parts)) return fixed_.interleave(parts, blocks);
  const auto hull_of_all = [](const std::vector<Bounds>& each) {
    return std::accumulate(each.begin(), each.end(), each[0], hull);
  };
  std::vector<Slot> slots;
  WireInfo whole = align_all({parts.begin(), parts.end()}, hull_of_all, slots);
  for (const Wire part : parts) whole.size += wires_[part].size;
  return define(whole, steps::interleave(slots, blocks));
}

Wire PreciseLowerer::gather(Wire x, const View& view) {
  if (!wires_[x].precise) return fixed_.gather(x, view);
  const auto size = static_cast<std::size_t>(view.shape.size());
  WireInfo info = wires_[size > wires_[x].size ? replicate(x) : entered(x)];
  info.size = size;
  return define(info, steps::gather(info.slot, view));
}

Wire PreciseLowerer::take(Wire x, Wire rows, std::size_t length) {
  if (!wires_[x].precise) return fixed_.take(x, rows, length);
  const WireInfo& positions = wires_[rows];
  if (const std::optional<double> row = positions.uniform_value())
    return gather(x, repeated_run(positions.size, length, *row));
  WireInfo info = wires_[replicate(x)];
  info.size = positions.size * length;
  return define(info, steps::take(info.slot, positions.slot, length));
}

Wire PreciseLowerer::add_rows(Wire x, Wire rows, std::size_t length, std::size_t size,
                              std::optional<Party> owner) {
  if (!wires_[x].precise) return fixed_.add_rows(x, rows, length, size, owner);
  WireInfo totals = wires_[settle(x, precise)];
  totals.bounds = totals.bounds * Bounds(0, static_cast<double>(wires_[rows].size));
  fixed_.emit_add_rows(totals, rows, length, size, owner);
  return define(totals);
}

Wire PreciseLowerer::pad(Wire x, const View& view, std::size_t size) {
  if (!wires_[x].precise) return fixed_.pad(x, view, size);
  WireInfo info = wires_[replicate(x)];
  info.size = size;
  info.bounds = hull(info.bounds, exactly(0));
  return define(info, steps::scatter(info.slot, view, size));
}

Wire PreciseLowerer::permute(Wire order, Wire x, bool reverse) {
  if (!wires_[x].precise) return fixed_.permute(order, x, reverse);
  const WireInfo& rows = wires_[order];
  if (rows.size < 2) return x;
  const WireInfo& info = wires_[replicate(x)];
  return define(info, suite_.permute(rows.slot, info.slot, rows.size,
                                     {.size = info.size, .precise = true}, reverse));
}

Wire PreciseLowerer::sum(Wire x, const Shape& shape, const Ints& axes) {
  if (!wires_[x].precise) return fixed_.sum(x, shape, axes);
  double terms = 1;
  for (const std::int64_t axis : axes) terms *= static_cast<double>(shape[axis]);
  if (terms == 1) return x;
  // A sum is small, so it pays to round it even if x will be rounded as well.
  x = wires_[x].replicated.value_or(x);
  if (wires_[x].encoded_size() * terms > largest_word) x = settle(x, precise);
  WireInfo total = wires_[x];
  total.bounds = total.bounds * exactly(terms);
  const Shape kept = reduced_shape(shape, axes, true);
  total.size = kept.size();
  if (total.size == 1) return define(total, steps::total(total.slot));
  return define(total, steps::scatter(total.slot, broadcast_view(kept, shape), total.size));
}

Wire PreciseLowerer::prefix_sums(Wire x, const Shape& shape, std::int64_t axis, bool reverse) {
  if (!wires_[x].precise) return fixed_.prefix_sums(x, shape, axis, reverse);
  if (shape[axis] < 2) return x;
  WireInfo totals = wires_[settle(x, precise)];
  totals.bounds = hull(totals.bounds, totals.bounds * exactly(static_cast<double>(shape[axis])));
  return define(totals, steps::prefix_sums(totals.slot, shape, axis, reverse));
}

}  // namespace mpc
