#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "mpc/core/ratio.h"
#include "mpc/graph/intervals.h"
#include "mpc/planner/local_steps.h"
#include "mpc/planner/precise/precise_lowerer.h"

namespace mpc {
namespace {

// What the guard holds products to. The norm of a larger tensor could be measured only coarsely.
constexpr double largest_guarded = 0x1p72;

// A factor's size, as `whole` times 2^exponent.
struct Multiplier {
  u128 whole;
  int exponent;
};

// It has at most `bits` bits, and is not 0.
Multiplier multiplier_of(const Ratio& ratio, int bits) {
  Multiplier result{0, ratio.exponent};
  const auto denominator = static_cast<u64>(ratio.denominator);
  auto rest = static_cast<u64>(std::abs(ratio.numerator));
  result.whole = rest / denominator;
  for (rest %= denominator; rest != 0 && result.whole >> (bits - 1) == 0; --result.exponent) {
    result.whole = 2 * result.whole + 2 * rest / denominator;
    rest = 2 * rest % denominator;
  }
  return result;
}

}  // namespace

Wire PreciseLowerer::multiply(Wire x, Wire y) {
  if (!any_precise({x, y})) return fixed_.multiply(x, y);
  if (!wires_[x].precise) std::swap(x, y);
  const WireInfo& factor = wires_[y];
  if (const std::optional<double> uniform = factor.uniform_value())
    return times_ratio(x, *uniform, 1);
  if (!factor.secret() || factor.fraction_bits != 0 || !contains({0, 1}, factor.bounds))
    return product(x, y, std::nullopt);
  WireInfo chosen = wires_[replicate(x)];
  chosen.bounds = hull(chosen.bounds, exactly(0));
  const Slot bit = wires_[fixed_.settle(y, 0)].slot;
  return define(chosen, suite_.times_bit(bit, chosen.slot, u248::bits));
}

Wire PreciseLowerer::matmul(Wire x, Wire y, const MatmulStack& stack) {
  return any_precise({x, y}) ? product(x, y, stack) : fixed_.matmul(x, y, stack);
}

Wire PreciseLowerer::rectified_product(Wire x, Wire y, const MatmulStack& stack, Wire bias,
                                       const View& spread) {
  if (!any_precise({x, y, bias})) return fixed_.rectified_product(x, y, stack, bias, spread);
  const Wire z = product(x, y, stack);
  return relu(add(z, gather(bias, spread)));
}

// By Cauchy-Schwarz an inner product is at most the product of two norms, which the guard limits.
// An exact check limits elements.
Wire PreciseLowerer::product(Wire x, Wire y, const std::optional<MatmulStack>& stack) {
  const bool unchecked =
      (wires_[x].precise && wires_[x].wraps) || (wires_[y].precise && wires_[y].wraps);
  x = replicate(x);
  y = replicate(y);
  const std::size_t terms = stack ? stack->terms() : 1;
  const bool doubled = stack && wires_[x].scale + wires_[y].scale > precise;
  WireInfo result{.size = stack ? stack->result_size() : wires_[x].size,
                  .form = Form::additive,
                  .scale = wires_[x].scale + wires_[y].scale + (doubled ? 1 : 0),
                  .fraction_bits = precise};
  const double ring = std::ldexp(largest_word, -result.scale);
  const double room = std::min(ring, guards() ? largest_guarded : largest_precise);
  if (!unchecked && norm(x, terms) * norm(y, terms) > room) {
    const auto [x_limit, y_limit] = share_out(room, norm(x, terms), norm(y, terms));
    const auto held = [&](Wire operand, double limit) {
      if (norm(operand, terms) <= limit) return operand;
      const bool by_norm = guards() && wires_[operand].bounds.magnitude() > limit;
      return confine(operand, by_norm ? limit : limit / std::sqrt(static_cast<double>(terms)));
    };
    const bool square = x == y;
    x = held(x, x_limit);
    y = square ? x : held(y, y_limit);
  }
  result.bounds =
      clamped(product_bounds(wires_[x], wires_[y], stack), within(unchecked ? ring : room));
  const Slot left = wires_[x].slot;
  const Slot right = wires_[y].slot;
  return define(result,
                stack ? suite_.matmul(left, right, *stack, doubled) : suite_.multiply(left, right));
}

// The factor gets as many bits as there is room for: at least 64, unless it needs fewer.
Wire PreciseLowerer::times_ratio(Wire x, double factor, double divisor) {
  constexpr int least_bits = 64;
  constexpr int most_bits = 100;
  constexpr int most_excess = 240;
  const Ratio ratio = Ratio::of(factor, divisor, 0);
  const double gain = std::abs(factor / divisor);
  const int needed = ratio.denominator == 1
                         ? std::bit_width(static_cast<u64>(std::abs(ratio.numerator)))
                         : most_bits;
  const auto spare_bits = [&] { return std::ilogb(largest_word / (wires_[x].encoded_size() + 1)); };
  x = entered(x);
  const double room = guards() ? largest_guarded : largest_precise;
  if (gain > 1 && wires_[x].bounds.magnitude() * gain > 2 * largest_precise)
    x = confine(x, room / gain);
  if (spare_bits() < needed + std::max(ratio.exponent, 0) || wires_[x].excess() > 2 * precise)
    x = settle(x, precise);
  if (spare_bits() < std::min(needed, least_bits)) x = confine(x, room);

  WireInfo result = wires_[x];
  auto [whole, exponent] = multiplier_of(ratio, std::min(spare_bits(), most_bits));
  // What is left of a factor that is too small for the ring still tells a product from 0.
  if (const int beyond = result.excess() - exponent - most_excess; beyond > 0 && whole != 0) {
    whole = std::max<u128>(whole >> std::min(beyond, 127), 1);
    exponent += beyond;
  }
  if (whole != 1 || ratio.numerator < 0)
    wires_.emit(result, steps::times_word(result.slot, whole, ratio.numerator < 0));
  result.scale -= whole == 0 ? 0 : exponent;
  if (result.scale < 0)
    wires_.emit(result, steps::times_constant(result.slot, 1, -std::exchange(result.scale, 0)));
  result.bounds = result.bounds * exactly(factor) / divisor;
  return define(result);
}

Wire PreciseLowerer::scale(Wire x, double factor, double divisor, int fraction_bits) {
  if (!wires_[x].precise && !is_precise(fraction_bits))
    return fixed_.scale(x, factor, divisor, fraction_bits);
  WireInfo info = wires_[times_ratio(x, factor, divisor)];
  if (!is_precise(fraction_bits)) return shortened(define(info), fraction_bits);
  info.fraction_bits = fraction_bits;
  return define(info);
}

Wire PreciseLowerer::decay(Wire x, double factor, Wire y) {
  if (!any_precise({x, y})) return fixed_.decay(x, factor, y);
  return add(scale(x, factor, 1, std::max(wires_[x].fraction_bits, wires_[y].fraction_bits)), y);
}

Wire PreciseLowerer::scale_by(Wire x, Wire factor) {
  if (!wires_[x].precise) return fixed_.scale_by(x, factor);
  const Shape shape{static_cast<std::int64_t>(wires_[x].size)};
  return multiply(x, gather(factor, broadcast_view({}, shape)));
}

}  // namespace mpc
