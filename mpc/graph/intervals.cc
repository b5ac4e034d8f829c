#include "mpc/graph/intervals.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace mpc {
namespace {

// Keeps each end off the far infinity, so that no later sum meets infinities of both signs.
Bounds between(double a, double b) {
  constexpr double largest = std::numeric_limits<double>::max();
  return {std::min({a, b, largest}), std::max({a, b, -largest})};
}

// An infinite end stands for a finite value, so zero times it is zero.
double times(double a, double b) { return a == 0 || b == 0 ? 0 : a * b; }

}  // namespace

Bounds operator+(const Bounds& x, const Bounds& y) {
  return between(x.low() + y.low(), x.high() + y.high());
}

Bounds operator-(const Bounds& x) { return {-x.high(), -x.low()}; }

Bounds operator*(const Bounds& x, const Bounds& y) {
  return hull(between(times(x.low(), y.low()), times(x.low(), y.high())),
              between(times(x.high(), y.low()), times(x.high(), y.high())));
}

Bounds operator/(const Bounds& x, double divisor) {
  return between(x.low() / divisor, x.high() / divisor);
}

Bounds squared(const Bounds& x) {
  const double nearest = std::clamp(0.0, x.low(), x.high());
  return between(nearest * nearest, x.magnitude() * x.magnitude());
}

Bounds hull(const Bounds& x, const Bounds& y) {
  return {std::min(x.low(), y.low()), std::max(x.high(), y.high())};
}

Bounds held_bounds(const Type& type) {
  if (!type.secret) return between(type.bounds.low(), type.bounds.high());
  const double unit = std::ldexp(1.0, type.fraction_bits);
  return between(std::floor(type.bounds.low() * unit) / unit,
                 std::ceil(type.bounds.high() * unit) / unit);
}

}  // namespace mpc
