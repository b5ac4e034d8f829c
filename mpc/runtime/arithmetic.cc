#include "mpc/runtime/arithmetic.h"

#include <algorithm>
#include <cmath>

#include "mpc/core/ratio.h"
#include "mpc/graph/intervals.h"
#include "mpc/runtime/local_steps.h"
#include "mpc/runtime/protocol_steps.h"
#include "tercet/sources.h"

namespace mpc {
namespace {

// The one value of every element of a public wire, if its bounds say so exactly.
std::optional<double> uniform_value(const WireInfo& info) {
  const double value = info.bounds.low();
  const bool exact = info.kind == Kind::real || std::abs(value) < 0x1p53;
  if (info.form != Form::clear || value != info.bounds.high() || !exact) return std::nullopt;
  return value;
}

Bounds terms(std::size_t count) { return exactly(static_cast<double>(count)); }

std::size_t product_size(MatmulStack stack) {
  return stack.count * stack.extents.rows * stack.extents.columns;
}

}  // namespace

// `info` as a result of the current node.
WireInfo Arithmetic::result(WireInfo info, const Bounds& bounds) {
  wires_.require_fits(bounds);
  info.kind = wires_.node().type.kind;
  info.fraction_bits = wires_.node().type.fraction_bits;
  info.bounds = bounds;
  return info;
}

// Brings the operands of a linear step to one form, ring and scale, and describes its result.
WireInfo Arithmetic::align_all(std::vector<Wire>& operands, const BoundsRule& rule) {
  const int least_scale = wires_.node().type.fraction_bits;
  const auto common = [&] {
    WireInfo info{.scale = least_scale, .bounds = rule(operands)};
    info.wide = true;
    for (const Wire operand : operands) {
      const WireInfo& each = wires_[operand];
      if (each.form == Form::clear) continue;
      if (each.form == Form::additive) info.form = Form::additive;
      info.wide = info.wide && each.wide;
      info.scale = std::max(info.scale, each.scale);
    }
    return info;
  };

  for (Wire& operand : operands) operand = wires_.cheapest(operand);
  const bool all_wide = common().wide;
  for (Wire& operand : operands) {
    if (wires_[operand].wide && !all_wide) operand = wires_.settle(operand);
  }
  if (const WireInfo info = common();
      info.scale > least_scale && !proven(info.bounds, info.scale, info.wide)) {
    for (Wire& operand : operands) operand = wires_.settle(operand);
  }

  const WireInfo info = common();
  for (Wire& operand : operands) operand = wires_.align(operand, info.scale, info.form, info.wide);
  return result(info, info.bounds);
}

Wire Arithmetic::add(Wire x, Wire y) {
  std::vector<Wire> pair{x, y};
  WireInfo sum =
      align_all(pair, [&](const auto& w) { return wires_[w[0]].bounds + wires_[w[1]].bounds; });
  sum.size = wires_[x].size;
  return wires_.define(sum, steps::add(wires_[pair[0]].slot, wires_[pair[1]].slot));
}

Wire Arithmetic::subtract(Wire x, Wire y) {
  std::vector<Wire> pair{x, y};
  WireInfo difference =
      align_all(pair, [&](const auto& w) { return wires_[w[0]].bounds + -wires_[w[1]].bounds; });
  difference.size = wires_[x].size;
  return wires_.define(difference, steps::subtract(wires_[pair[0]].slot, wires_[pair[1]].slot));
}

Wire Arithmetic::interleave(std::span<const Wire> parts, std::size_t blocks) {
  std::vector<Wire> aligned(parts.begin(), parts.end());
  WireInfo whole = align_all(aligned, [&](const std::vector<Wire>& each) {
    Bounds bounds = wires_[each[0]].bounds;
    for (const Wire part : each) bounds = hull(bounds, wires_[part].bounds);
    return bounds;
  });
  std::vector<Slot> slots;
  for (const Wire part : aligned) {
    slots.push_back(wires_[part].slot);
    whole.size += wires_[part].size;
  }
  return wires_.define(whole, steps::interleave(slots, blocks));
}

Wire Arithmetic::gather(Wire x, const View& view) {
  const auto size = static_cast<std::size_t>(view.shape.size());
  WireInfo info = wires_[size > wires_[x].size ? wires_.settle(x) : wires_.cheapest(x)];
  info.size = size;
  return wires_.define(info, info.form == Form::clear ? steps::gather_public(info.slot, view)
                                                      : steps::gather(info.slot, view));
}

// x as it is, if it has no excess bits or still fits with them after growing by `factor`.
Wire Arithmetic::keep_if_proven(Wire x, const Bounds& factor) {
  const WireInfo& info = wires_[x];
  const bool fits =
      info.scale == info.fraction_bits || proven(info.bounds * factor, info.scale, info.wide);
  return fits && !info.settled ? x : wires_.settle(x);
}

Wire Arithmetic::scatter(Wire x, const View& view, std::size_t size) {
  // A view either sums equally many elements into each result, or leaves some results zero.
  const std::size_t count = wires_[x].size;
  const Bounds factor = size > count ? Bounds(0, 1) : terms(count / std::max<std::size_t>(size, 1));
  WireInfo info = wires_[size > count ? wires_.settle(x) : keep_if_proven(x, factor)];
  info.size = size;
  return wires_.define(result(info, info.bounds * factor), steps::scatter(info.slot, view, size));
}

Wire Arithmetic::scale(Wire x, double factor, double divisor) {
  x = wires_.cheapest(x);
  WireInfo info = wires_[x];
  const Bounds bounds = info.bounds * exactly(factor) / divisor;
  const int target = wires_.node().type.fraction_bits;

  // n * 2^k needs no protocol: multiply by n, and move the point by k.
  const Ratio ratio = Ratio::of(factor, divisor, 0);
  const int scale = std::max(target, info.scale - ratio.exponent);
  const bool grows = std::abs(ratio.numerator) > 1;
  const bool fits = scale == target || !grows || proven(bounds, scale, info.wide);
  if (ratio.denominator == 1 && fits && scale - target <= most_excess_bits(info.wide)) {
    const int shift = scale - info.scale + ratio.exponent;
    if (ratio.numerator != 1 || shift != 0) {
      info.slot = wires_.add_step(
          steps::times_constant(info.slot, static_cast<double>(ratio.numerator), shift));
    }
    info.scale = scale;
    return wires_.define(result(info, bounds));
  }
  return scale_by_protocol(x, wires_.add_step(steps::evaluate(constant(factor), {})), divisor,
                           bounds);
}

Wire Arithmetic::scale_by_protocol(Wire x, Slot factors, double divisor, const Bounds& bounds) {
  const WireInfo& from = wires_[wires_[x].wide ? wires_.settle(x) : x];
  const int target = wires_.node().type.fraction_bits;
  const Bounds rounded = held_bounds({.fraction_bits = target, .bounds = bounds});
  return wires_.define(result({.size = from.size, .scale = target}, rounded),
                       steps::scale(from.slot, factors, divisor, target - from.scale));
}

Wire Arithmetic::multiply(Wire x, Wire y) {
  if (wires_[x].form == Form::clear) return times_public(y, x);
  if (wires_[y].form == Form::clear) return times_public(x, y);
  return product(x, y, std::nullopt);
}

Wire Arithmetic::times_public(Wire x, Wire factors) {
  const WireInfo& numbers = wires_[factors];
  if (const std::optional<double> factor = uniform_value(numbers)) return scale(x, *factor, 1);
  x = wires_.cheapest(x);
  if (numbers.kind == Kind::real) {
    return scale_by_protocol(x, numbers.slot, 1, wires_[x].bounds * numbers.bounds);
  }
  const WireInfo& info = wires_[keep_if_proven(x, numbers.bounds)];
  return wires_.define(result(info, info.bounds * numbers.bounds),
                       steps::times_integers(info.slot, numbers.slot));
}

Wire Arithmetic::matmul(Wire x, Wire y, MatmulStack stack) {
  const bool secret = wires_[x].form != Form::clear && wires_[y].form != Form::clear;
  return secret ? product(x, y, stack) : public_matmul(x, y, stack);
}

Wire Arithmetic::product(Wire x, Wire y, std::optional<MatmulStack> stack) {
  x = wires_.settle(x);
  y = wires_.settle(y);
  const bool real = wires_.node().type.kind == Kind::real;
  const bool doubled = stack && real;
  const Bounds bounds =
      (x == y && !stack ? squared(wires_[x].bounds) : wires_[x].bounds * wires_[y].bounds) *
      terms(stack ? stack->extents.inner : 1);
  WireInfo info{.size = stack ? product_size(*stack) : wires_[x].size,
                .form = Form::additive,
                .scale = wires_[x].scale + wires_[y].scale + (doubled ? 1 : 0)};
  // Without bounds, 64 bits serve while they leave room for products up to 16.
  info.wide = real && !proven(bounds.known() ? bounds : exactly(15), info.scale, false);
  const Slot left = wires_[info.wide ? wires_.extend(x) : x].slot;
  const Slot right = wires_[info.wide ? wires_.extend(y) : y].slot;
  return wires_.define(result(info, bounds), stack ? steps::matmul(left, right, *stack, doubled)
                                                   : steps::multiply(left, right));
}

// Public integers multiply shares as they are. Public reals get 64 fraction bits more than the
// result, in the 128-bit ring, so that their rounding does not reach its last place.
Wire Arithmetic::public_matmul(Wire x, Wire y, MatmulStack stack) {
  const bool public_first = wires_[x].form == Form::clear;
  const WireInfo& numbers = wires_[public_first ? x : y];
  const std::optional<double> uniform = uniform_value(numbers);
  const bool whole = numbers.kind == Kind::integer || (uniform && *uniform == std::trunc(*uniform));
  const Wire secret = public_first ? y : x;

  WireInfo info = wires_[whole ? wires_.settle(secret) : wires_.extend(secret)];
  const int scale = wires_.node().type.fraction_bits + (whole ? 0 : 64);
  const Step step =
      steps::public_matmul(public_first ? numbers.slot : info.slot,
                           public_first ? info.slot : numbers.slot, stack, scale - info.scale);
  info.size = product_size(stack);
  info.scale = scale;
  return wires_.define(result(info, info.bounds * numbers.bounds * terms(stack.extents.inner)),
                       step);
}

}  // namespace mpc
