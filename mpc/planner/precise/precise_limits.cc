// Checks of precise wires: exact ones, and the guard on a tensor's norm.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "mpc/graph/intervals.h"
#include "mpc/planner/local_steps.h"
#include "mpc/planner/precise/precise_lowerer.h"
#include "mpc/protocols/common/function_forms.h"

namespace mpc {
namespace {

// So few elements cost less to look at one by one than their norm does.
constexpr std::size_t few_elements = 8;

}  // namespace

Slot PreciseLowerer::count_negatives(Wire x) {
  const WireInfo& info = wires_[replicate(x)];
  return checks_.count_negatives({info.slot}, {.size = info.size, .precise = true}, width_of(info));
}

Wire PreciseLowerer::require(Wire x, const Bounds& bounds, std::string_view complaint) {
  if (!wires_[x].precise) return fixed_.require(x, bounds, complaint);
  x = replicate(x);
  const Bounds known = wires_[x].bounds;
  const std::size_t size = wires_[x].size;
  if (mode_ != Mode::twin && size > 0) {
    const auto end = [&](double value) {
      return number(std::clamp(value, -largest_precise, largest_precise), size);
    };
    if (known.low() < bounds.low())
      checks_.fail_if(count_negatives(subtract(x, end(bounds.low()))), complaint);
    if (known.high() > bounds.high())
      checks_.fail_if(count_negatives(subtract(end(bounds.high()), x)), complaint);
  }
  if (mode_ == Mode::twin) return assume(x, bounds);
  wires_[x].bounds = clamped(known, bounds);
  return x;
}

Wire PreciseLowerer::confine(Wire x, double limit) {
  x = replicate(x);
  if (wires_[x].size == 0) return assume(x, within(limit));
  if (!guards()) {
    return require(
        x, within(limit),
        fmt::format("a value is beyond {:.3g}, which is too large here: scale it down", limit));
  }
  const auto known = norms_.find(wires_[x].slot);
  if (wires_[x].bounds.magnitude() > limit && (known == norms_.end() || known->second > limit)) {
    const Wire measure = size(x);
    checks_.fail_if(count_negatives(subtract(number(limit, 1), measure)), std::nullopt);
    norms_[wires_[x].slot] = limit;
    wires_[measure].bounds = clamped(wires_[measure].bounds, within(limit));
  }
  wires_[x].bounds = clamped(wires_[x].bounds, within(limit));
  return x;
}

double PreciseLowerer::norm(Wire x, std::size_t length) {
  const double by_bounds = wires_[x].bounds.magnitude() * std::sqrt(static_cast<double>(length));
  const auto known = norms_.find(wires_[x].slot);
  return known == norms_.end() ? by_bounds : std::min(by_bounds, known->second);
}

Wire PreciseLowerer::size(Wire x) { return measured(x)[0]; }

Wire PreciseLowerer::least_size(Wire x) { return measured(x)[1]; }

// Both are sums that each party takes of its own shares: of the sizes, if the signs are known or
// cheap, and otherwise of the squares. For those the lowest bits go first, so that none can wrap.
std::vector<Wire> PreciseLowerer::measured(Wire x) {
  x = wires_[x].precise ? replicate(x) : fixed_.settle(x, wires_[x].fraction_bits);
  const WireInfo info = wires_[x];
  const auto count = static_cast<double>(info.size);
  const Shape all{static_cast<std::int64_t>(info.size)};
  const int count_bits = std::bit_width(info.size);
  const int dropped = std::max(2 * width_of(info) + count_bits - u248::bits, 0);
  const auto by_sizes = [&] {
    const Wire sizes =
        info.bounds.low() >= 0 ? x : subtract(multiply(number(2, info.size), relu(x)), x);
    const Wire total =
        replicate(scale(sum(assume(sizes, size_bounds(info.bounds)), all, {0}), 1, 1, precise));
    return std::vector{total, scale(total, 1, count, precise)};
  };
  const auto by_squares = [&] {
    const Slot coarse = emit(steps::shift_down(wires_[replicate(x)].slot, dropped), info.size);
    Slot squares = emit(suite_.multiply(coarse, coarse), info.size, Form::additive);
    squares =
        emit(steps::times_constant(emit(steps::total(squares), 1, Form::additive), 1, dropped), 1,
             Form::additive);
    const Slot bit =
        wires_.emit(suite_.highest_bit(emit(suite_.reshare(squares), 1), u248::bits), {.size = 1});
    const Slot half =
        wires_.emit(steps::times_constant(bit, 1, exponent_fraction_bits - 1), {.size = 1});
    // The total is below 2^(bit + 1), in units of 2^(dropped - 2 scale).
    const int shift = (dropped + 2) / 2 - info.scale;
    const double lost = std::ldexp(3 * std::sqrt(count), dropped - info.scale);
    const double most = 4 * (info.bounds.magnitude() * std::sqrt(count) + lost);
    const Wire root =
        define({.size = 1, .scale = precise, .fraction_bits = precise, .bounds = {0, most}},
               suite_.long_exp2(half, exponent_fraction_bits, shift + precise));
    const Wire least = subtract(scale(root, 1, 4, precise), number(lost, 1));
    return std::vector{add(root, number(lost, 1)), scale(least, 1, std::sqrt(count), precise)};
  };
  return once(x, "size", [&] {
    const Mode outer = std::exchange(mode_, Mode::exact);
    const bool too_coarse = info.bounds.low() >= 0 && (dropped >= info.scale || !info.precise);
    std::vector<Wire> sizes = info.size <= few_elements || too_coarse ? by_sizes() : by_squares();
    mode_ = outer;
    return sizes;
  });
}

}  // namespace mpc
