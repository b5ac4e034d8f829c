#pragma once

#include <limits>

#include "tercet/type.h"

// Interval arithmetic. An end that overflows becomes infinite, which promises nothing. Results
// round outwards, except that single numbers below 2^53 give a single number: that is how public
// constants fold.
namespace mpc {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

Bounds operator+(const Bounds& x, const Bounds& y);
Bounds operator-(const Bounds& x);
Bounds operator*(const Bounds& x, const Bounds& y);
Bounds operator/(const Bounds& x, double divisor);
/// Those of |x|.
Bounds size_bounds(const Bounds& x);
Bounds squared(const Bounds& x);
/// The least interval that holds both.
Bounds hull(const Bounds& x, const Bounds& y);
/// The part of `x` inside `limits`; if there is none, the nearest end of `limits`.
Bounds clamped(const Bounds& x, const Bounds& limits);
inline bool contains(const Bounds& outer, const Bounds& inner) {
  return hull(outer, inner) == outer;
}

inline bool is_point(const Bounds& x) { return x.low() == x.high(); }
inline Bounds within(double size) { return {-size, size}; }
inline Bounds exactly(double value) { return {value, value}; }

/// Where the elements of a tensor really lie. A secret real is rounded up or down to its fraction
/// bits, so its bounds are moved outwards to the next such numbers.
Bounds held_bounds(const Type& type);

/// Whether a state's bounds hold every value of that type, however it was rounded.
inline bool can_store(const Type& state, const Type& value) {
  return contains(state.bounds, value.bounds) && contains(held_bounds(state), held_bounds(value));
}

}  // namespace mpc
