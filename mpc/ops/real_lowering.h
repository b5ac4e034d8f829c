#pragma once

#include <cmath>
#include <string_view>

#include "mpc/graph/intervals.h"
#include "mpc/ops/expression.h"

// The steps that the real functions share. Those that bounds make unnecessary cost nothing.
namespace mpc {

inline double ulp_of(Expr x) { return std::ldexp(1.0, -x.fraction_bits()); }
inline bool is_constant(Expr x) { return is_point(x.bounds()); }

/// [x < threshold] and [x > threshold], for any threshold.
Expr below(Expr x, double threshold);
Expr above(Expr x, double threshold);

/// flag * x, for a secret flag of -1, 0 or 1. Where the flag is 0, x may be garbage.
Expr flagged(Expr flag, Expr x);

/// A secret as sign * 2^log.
struct Logarithm {
  /// Of any x. Where it is zero, `log` is garbage.
  static Logarithm of(Expr x);
  /// Ends the run with `complaint` if any |x| is below `least`.
  static Logarithm of_at_least(Expr x, double least, std::string_view complaint);

  /// -1, 0 or 1.
  Expr sign() const;

  Expr log;
  Expr negative;
  Expr nonzero;
};

/// The exponents whose powers of two a result with these fraction bits holds. Below them it is
/// zero.
Bounds exponent_range(int fraction_bits);

/// sign * 2^t, for a sign of -1, 0 or 1, or the end of the run if that is too large. t must be
/// garbage only where `defined` is 0, and the sign 0 there.
Expr signed_power_of_two(Expr sign, Expr t, Expr defined, int fraction_bits);

/// e^x, or the end of the run if that is too large for `fraction_bits`.
Expr exponential(Expr x, int fraction_bits);

}  // namespace mpc
