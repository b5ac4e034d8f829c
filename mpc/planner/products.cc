#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "mpc/core/encoding.h"
#include "mpc/graph/intervals.h"
#include "mpc/planner/local_steps.h"
#include "mpc/planner/lowerer.h"
#include "tercet/error.h"

namespace mpc {
namespace {

// A guard that leaves an operand less than this would trip on ordinary values.
constexpr double least_useful_limit = 16;

constexpr std::string_view too_long =
    "an operand is too large for an inner product this long: scale it down";

std::size_t terms_of(const std::optional<MatmulStack>& stack) { return stack ? stack->terms() : 1; }

std::size_t size_of(const std::optional<MatmulStack>& stack, const WireInfo& operand) {
  return stack ? stack->result_size() : operand.size;
}

// The largest result that still holds, less a margin for the rounding of doubles.
double room_in(const WireInfo& result) {
  const int bits = (result.wide ? 64 : 0) + (result.excess() > 0 ? 0 : 1) - result.scale;
  return std::ldexp(largest_encoded * (1 - 0x1p-20), bits);
}

}  // namespace

Bounds product_bounds(const WireInfo& x, const WireInfo& y,
                      const std::optional<MatmulStack>& stack) {
  Bounds term = &x == &y && !stack ? squared(x.bounds) : x.bounds * y.bounds;
  if (stack && stack->placement) term = hull(term, exactly(0));  // Some elements have fewer terms.
  return term * exactly(static_cast<double>(terms_of(stack)));
}

std::pair<double, double> share_out(double room, double x, double y) {
  const double even = std::sqrt(room);
  if (x <= even) return {x, room / x};
  return y <= even ? std::pair{room / y, y} : std::pair{even, even};
}

Wire Lowerer::multiply(Wire x, Wire y) {
  if (wires_[x].secret() && wires_[y].secret()) return product(x, y, std::nullopt);
  if (!wires_[x].secret()) std::swap(x, y);
  if (const std::optional<double> factor = wires_[y].uniform_value()) {
    const WireInfo result = result_of({x, y});
    return scale(result.wraps && !wires_[x].wraps ? words(x) : x, *factor, 1, result.fraction_bits);
  }
  return public_product(x, y, std::nullopt);
}

Wire Lowerer::matmul(Wire x, Wire y, const MatmulStack& stack) {
  return wires_[x].secret() && wires_[y].secret() ? product(x, y, stack)
                                                  : public_product(x, y, stack);
}

// The bias joins the product before it is rounded, so the two must share the ring.
Wire Lowerer::rectified_product(Wire x, Wire y, const MatmulStack& stack, Wire bias,
                                const View& spread) {
  const Wire z = product(x, y, stack);
  const double room = room_in(wires_[z]) / 16;
  bias = forms_.settle(bias);
  if (checks_.may_guard() && wires_[z].excess() > 0 && room >= least_useful_limit)
    checks_.guard(wires_[bias], room);
  return round_and_relu(add(z, gather(bias, spread)));
}

// A wrapped product can look small, so it is the operands that are guarded. By Cauchy-Schwarz an
// inner product is at most the product of the two norms.
bool Lowerer::guard_product(WireInfo& x, WireInfo& y, std::size_t terms, double room) {
  const double x_norm = checks_.norm(x, terms);
  const double y_norm = checks_.norm(y, terms);
  const auto [x_limit, y_limit] = share_out(room, x_norm, y_norm);
  const double least =
      least_useful_limit * std::sqrt(std::min<double>(static_cast<double>(terms), 256));
  if (!checks_.may_guard() || (x_limit < x_norm && x_limit < least) ||
      (y_limit < y_norm && y_limit < least))
    return false;
  checks_.guard_norm(x, terms, x_limit);
  checks_.guard_norm(y, terms, y_limit);
  return true;
}

// Only very long inner products of very large values can wrap even 128 bits. x is secret.
void Lowerer::check_operands(Wire x, Wire y, std::size_t terms, double room) {
  const double each = room / static_cast<double>(terms);
  const double x_size = wires_[x].bounds.magnitude();
  const double y_size = wires_[y].bounds.magnitude();
  const auto [x_limit, y_limit] =
      wires_[y].secret() ? share_out(each, x_size, y_size) : std::pair{each / y_size, y_size};
  require(x, within(x_limit), too_long);
  require(y, within(y_limit), too_long);
}

Wire Lowerer::product(Wire x, Wire y, const std::optional<MatmulStack>& stack) {
  x = forms_.settle(x);
  y = forms_.settle(y);
  const std::size_t terms = terms_of(stack);
  WireInfo result = result_of({x, y});
  const bool doubled = stack && result.fraction_bits > 0;
  result.size = size_of(stack, wires_[x]);
  result.form = Form::additive;
  result.scale = wires_[x].scale + wires_[y].scale + (doubled ? 1 : 0);
  const auto holds = [&] {
    const double by_norms = checks_.norm(wires_[x], terms) * checks_.norm(wires_[y], terms);
    result.bounds =
        clamped(product_bounds(wires_[x], wires_[y], stack), within(by_norms * (1 + 0x1p-40)));
    return result.holds();
  };

  if (!holds()) {
    // A guard leaves room for a bias or a velocity to join a matrix product before it is rounded.
    const double share = doubled ? 7.0 / 8 : 1;
    // Unchecked reals go wide only if 64 bits leave them next to no room.
    result.wide = result.wraps
                      ? room_in(result) < 15
                      : !guard_product(wires_[x], wires_[y], terms, share * room_in(result));
  }
  if (!holds() && result.wide && !result.wraps) {
    check_operands(x, y, terms, room_in(result));
    holds();
  }
  const Slot left = wires_[result.wide ? forms_.widen(x) : x].slot;
  const Slot right = wires_[result.wide ? forms_.widen(y) : y].slot;
  return define(result,
                stack ? suite_.matmul(left, right, *stack, doubled) : suite_.multiply(left, right));
}

// Under public factors that may be of any size, no secret but zero could be allowed. So they are
// checked in the clear, against a limit that leaves a secret at least 2^31.
Wire Lowerer::limited_factors(Wire factors, Wire secret, std::size_t terms) {
  const double count = std::max<double>(static_cast<double>(terms), 1);
  const double limit =
      std::clamp(std::ldexp(1 / (count * count), 94 - wires_[secret].scale), 0x1p31, 0x1p63);
  const WireInfo& numbers = wires_[factors];
  if (!numbers.fractional || numbers.bounds.magnitude() <= limit || numbers.uniform_value())
    return factors;
  const std::string complaint = fmt::format("{}: a public factor is beyond {:.3g}: scale it down",
                                            wires_.node().describe(), limit);
  const auto checked = [=](double factor) {
    if (std::abs(factor) > limit) throw RangeError(complaint);
    return factor;
  };
  return map_public(factors, checked, clamped(numbers.bounds, within(limit)));
}

// Whole public numbers multiply shares as they are. Others go through the scaling protocol, or in a
// matrix get 64 fraction bits more than the result, so that their rounding stays below its last
// place.
Wire Lowerer::public_product(Wire x, Wire y, const std::optional<MatmulStack>& stack) {
  const bool public_first = !wires_[x].secret();
  const Wire secret = forms_.settle(public_first ? y : x);
  const Wire known = limited_factors(public_first ? x : y, secret, terms_of(stack));
  const WireInfo& numbers = wires_[known];
  const std::optional<double> uniform = numbers.uniform_value();
  const bool whole = !numbers.fractional || (uniform && *uniform == std::trunc(*uniform));
  const auto terms = static_cast<double>(terms_of(stack));

  WireInfo result = result_of({x, y});
  result.size = size_of(stack, numbers);
  const auto holds = [&] {
    result.bounds = product_bounds(wires_[secret], numbers, stack);
    return result.holds();
  };
  const auto times_numbers = [&](WireInfo info, Wire shares, int scale) {
    const Slot slot = wires_[shares].slot;
    info.wide = wires_[shares].wide;
    info.scale = wires_[shares].scale + scale;
    return define(info,
                  !stack ? steps::times_public(slot, numbers.slot, scale)
                         : steps::public_matmul(public_first ? numbers.slot : slot,
                                                public_first ? slot : numbers.slot, *stack, scale));
  };

  const double range = representable(result.fraction_bits).high();
  const double gain = numbers.bounds.magnitude() * terms;
  holds();
  if (!result.wraps && result.bounds.magnitude() > range / 2 && checks_.may_guard()) {
    checks_.guard(wires_[secret], range / 2 / gain);
  }
  if (whole) {
    result.wide = !holds() && !result.wraps;
    if (result.wide && !holds()) check_operands(secret, known, terms_of(stack), room_in(result));
    holds();
    return times_numbers(result, result.wide ? forms_.widen(secret) : secret, 0);
  }

  holds();
  if (!result.wraps && result.bounds.magnitude() > range) {
    // A coarse product, which cannot wrap, tells whether the fine one fits. Up to `testable`, its
    // error is under a thousandth of the range.
    const WireInfo& shares = wires_[secret];
    const double testable =
        std::min(std::sqrt(std::ldexp(range / gain / terms, 110 - shares.scale)),
                 std::ldexp(range / terms, 53));
    require(secret, within(std::max(testable, range / gain)),
            stack ? std::string(too_long) : too_large_for(result.fraction_bits));
    if (testable > range / gain) {
      const int bits = std::min(64, 123 - std::ilogb(shares.encoded_size() * gain + 1));
      const double error = std::ldexp(shares.bounds.magnitude() * terms, -bits);
      holds();
      WireInfo coarse = result;
      coarse.fraction_bits = shares.scale + bits;
      coarse.bounds = result.bounds + within(error);
      forms_.require(times_numbers(coarse, forms_.widen(secret), bits),
                     within(range * (1 - 0x1p-20) - error), too_large_for(result.fraction_bits));
    }
    result.bounds = clamped(result.bounds, within(range));
  }
  if (stack) {
    return times_numbers(result, forms_.widen(secret),
                         64 + result.fraction_bits - wires_[secret].scale);
  }
  const Slot factors =
      wires_.emit(steps::factors(numbers.slot), {.size = numbers.size, .form = Form::factors});
  return scale_by_protocol(secret, factors, numbers.bounds, 1, result.fraction_bits, within(range));
}

}  // namespace mpc
