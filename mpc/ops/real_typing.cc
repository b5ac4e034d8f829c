#include "mpc/ops/real_typing.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "mpc/core/precise.h"
#include "mpc/graph/intervals.h"
#include "mpc/ops/exact.h"
#include "mpc/ops/typing.h"
#include "tercet/error.h"

namespace mpc {
namespace {

// Never minus infinity, which would make an interval of no numbers.
double raised(double end, double slack) {
  end = std::max(end, -0x1p1000);
  end += std::abs(end) * 2 * real_error_relative + slack;
  if (std::isinf(end)) return end;
  int exponent = 0;
  const double mantissa = std::frexp(end, &exponent);
  return std::ldexp(std::ceil(mantissa * 0x1p24), exponent - 24);
}

}  // namespace

Type real_type(const Node& node, const Bounds& values, double slack) {
  const Bounds bounds(0 - raised(-values.low(), slack), raised(values.high(), slack));
  return result_type(node, common_shape(node), bounds, Kind::real);
}

Type fitted_type(const Node& node, const Bounds& values, double slack, const Bounds& limits) {
  Type type = real_type(node, values, slack);
  if (!is_precise(type.fraction_bits))
    type.fraction_bits = std::min(type.fraction_bits, most_fitted_bits);
  type.bounds = clamped(type.bounds, limits);
  return type;
}

Bounds power_bounds(const Type& x, double exponent) {
  const Bounds held = held_bounds(x);
  // Nothing but zero is smaller than an ulp. Without declared bounds that is left unsaid, since a
  // huge interval would send what follows to the wide ring where a guard would do.
  const bool discrete = held.known() && (x.secret || x.kind != Kind::real);
  const double least = exponent < 0 && discrete ? std::ldexp(1.0, -x.fraction_bits) : 0;
  const auto of_positive = [&](const Bounds& part) {
    const Bounds size = size_bounds(clamped(part, {least, infinity}));
    const double first = std::pow(size.low(), exponent);
    const double last = std::pow(size.high(), exponent);
    return Bounds(std::min({first, last, 0x1p1000}), std::max(first, last));
  };
  if (held.low() >= 0 || exponent != std::trunc(exponent)) return of_positive(held);
  const Bounds left = std::fmod(exponent, 2) == 0 ? of_positive(-held) : -of_positive(-held);
  return held.high() <= 0 ? left : hull(left, of_positive(held));
}

void require_secret_operand(const Node& node) {
  // Without "mpc_", the op's name is its function's.
  require_secret(node.inputs[0], node.op->name.substr(4), "x");
}

void require_in_domain(bool inside, const Node& node, std::string_view complaint) {
  if (!inside) throw RangeError(fmt::format("{}: {}", node.describe(), complaint));
}

}  // namespace mpc
