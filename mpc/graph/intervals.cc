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

// An interval around rounded + error, where only the sign of the error counts.
Bounds around(double rounded, double error) {
  if (error == 0 || !std::isfinite(rounded)) return between(rounded, rounded);
  return between(rounded, std::nextafter(rounded, error > 0 ? infinity : -infinity));
}

// An infinite end stands for a finite value, so zero times it is zero.
Bounds times(double a, double b) {
  return a == 0 || b == 0 ? exactly(0) : around(a * b, std::fma(a, b, -(a * b)));
}

// Knuth's two-sum gives the error of a + b exactly.
Bounds plus(double a, double b) {
  const double sum = a + b;
  const double from_b = sum - a;
  return around(sum, (a - (sum - from_b)) + (b - from_b));
}

Bounds over(double a, double b) {
  return around(a / b, std::fma(-(a / b), b, a) * (b > 0 ? 1 : -1));
}

// Beyond 2^53 the result may stand for an integer that no double holds.
bool folds(const Bounds& x, const Bounds& y, double result) {
  return is_point(x) && is_point(y) && std::abs(result) < 0x1p53;
}

}  // namespace

Bounds operator+(const Bounds& x, const Bounds& y) {
  if (folds(x, y, x.low() + y.low())) return exactly(x.low() + y.low());
  return hull(plus(x.low(), y.low()), plus(x.high(), y.high()));
}

Bounds operator-(const Bounds& x) { return {-x.high(), -x.low()}; }

Bounds operator*(const Bounds& x, const Bounds& y) {
  if (folds(x, y, x.low() * y.low())) return exactly(x.low() * y.low());
  return hull(hull(times(x.low(), y.low()), times(x.low(), y.high())),
              hull(times(x.high(), y.low()), times(x.high(), y.high())));
}

Bounds operator/(const Bounds& x, double divisor) {
  if (is_point(x)) return around(x.low() / divisor, 0);
  return hull(over(x.low(), divisor), over(x.high(), divisor));
}

Bounds size_bounds(const Bounds& x) {
  return {std::abs(std::clamp(0.0, x.low(), x.high())), x.magnitude()};
}

Bounds squared(const Bounds& x) { return size_bounds(x) * size_bounds(x); }

Bounds hull(const Bounds& x, const Bounds& y) {
  return {std::min(x.low(), y.low()), std::max(x.high(), y.high())};
}

Bounds clamped(const Bounds& x, const Bounds& limits) {
  return {std::clamp(x.low(), limits.low(), limits.high()),
          std::clamp(x.high(), limits.low(), limits.high())};
}

Bounds held_bounds(const Type& type) {
  if (!type.secret) return between(type.bounds.low(), type.bounds.high());
  const double unit = std::ldexp(1.0, type.fraction_bits);
  return between(std::floor(type.bounds.low() * unit) / unit,
                 std::ceil(type.bounds.high() * unit) / unit);
}

}  // namespace mpc
