#include "mpc/ops/real_lowering.h"

#include <fmt/format.h>

#include <numbers>
#include <string>

#include "mpc/core/encoding.h"
#include "mpc/graph/intervals.h"
#include "mpc/ops/exact.h"
#include "mpc/ops/real_typing.h"
#include "mpc/protocols/common/function_forms.h"

namespace mpc {
namespace {

std::string too_large(int fraction_bits) {
  return fmt::format(
      "a result is beyond the {:.3g} that a real with {} fraction bits can hold: "
      "limit the arguments, or use fewer fraction bits",
      representable(fraction_bits).high(), fraction_bits);
}

Logarithm logarithm(Expr x, double least, std::string_view complaint) {
  x = comparable(x);
  const int bits = x.fraction_bits();

  // Only integers can be too large for the protocol. Those give a quarter of themselves.
  constexpr double large = 0x1.8p61;
  Expr quartered = x.number(0).settle(0);
  if (bits == 0 && x.bounds().magnitude() > large) {
    const Expr quarter = x.scale(1, 4, 0);
    quartered = below(x, -large);
    quartered = (quartered + above(x, large)).assume({0, 1});
    x = select(quartered, quarter, x, 0).assume(within(large)).settle();
  }

  const Expr negative = x.negative();
  Expr size = select(negative, -x, x, bits).assume(size_bounds(x.bounds())).settle();
  if (least > 0) size = size.require({least, infinity}, complaint);
  const Expr log = size.assume({ulp_of(x), infinity}).log2();
  return {is_constant(quartered) && quartered.bounds().high() == 0 ? log : log + 2 * quartered,
          negative, above(size, 0)};
}

}  // namespace

// A threshold on x's own grid is not rounded again, and leaves an integer an integer.
Expr below(Expr x, double threshold) {
  return (x - std::ceil(threshold / ulp_of(x)) * ulp_of(x)).negative();
}

Expr above(Expr x, double threshold) {
  return (std::floor(threshold / ulp_of(x)) * ulp_of(x) - x).negative();
}

Expr flagged(Expr flag, Expr x) {
  if (is_constant(flag)) return flag.bounds().low() * x;
  return is_constant(x) && x.fraction_bits() == 0 ? x.bounds().low() * flag : flag * x;
}

Logarithm Logarithm::of(Expr x) { return logarithm(x, 0, {}); }

Logarithm Logarithm::of_at_least(Expr x, double least, std::string_view complaint) {
  return logarithm(x, least, complaint);
}

Expr Logarithm::sign() const { return (nonzero - 2 * negative).assume({-1, 1}); }

// The margin below keeps exp2 clear of -1, and the one above keeps its result representable.
Bounds exponent_range(int fraction_bits) {
  return {-1 + 0x1p-9 - fraction_bits, 62 - 0x1.8p-20 - fraction_bits};
}

Expr signed_power_of_two(Expr sign, Expr t, Expr defined, int fraction_bits) {
  const Bounds range = exponent_range(fraction_bits);
  if (t.bounds().high() > range.high()) {
    t = flagged(defined, t).require({-infinity, range.high()}, too_large(fraction_bits));
  }
  if (t.bounds().low() < range.low()) t = t.settle();  // It is then compared too.
  const Expr alive = 1 - below(t, range.low());
  const Expr power = t.assume(range).exp2(fraction_bits);
  return flagged(flagged(alive, sign), power);
}

Expr exponential(Expr x, int fraction_bits) {
  // If log2(e) keeps enough bits beside those of x, the product needs no rounding and is free.
  const int spare_bits = exponent_fraction_bits - x.fraction_bits();
  const double factor =
      spare_bits < 27
          ? std::numbers::log2e
          : std::ldexp(std::round(std::ldexp(std::numbers::log2e, spare_bits)), -spare_bits);
  const Bounds range = exponent_range(fraction_bits);
  const Bounds arguments = range / factor;

  x = x.require({-infinity, arguments.high()}, too_large(fraction_bits));
  const double last_to_underflow = (std::ceil(arguments.low() / ulp_of(x)) - 1) * ulp_of(x);
  const Expr exponent =
      x.assume(arguments).scale(factor, 1, exponent_fraction_bits).settle().assume(range);
  return exponent.exp2(fraction_bits).where_positive(x - last_to_underflow, false);
}

}  // namespace mpc
