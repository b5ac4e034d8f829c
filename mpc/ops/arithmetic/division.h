#pragma once

#include "mpc/ops/expression.h"

namespace mpc {

/// x = quotient * divisor + rest, where the quotient is rounded up or down and so the rest is
/// smaller than the divisor, with either sign. Comparing the rest makes the quotient exact, and
/// takes only as many bits as the divisor has.
struct RoughDivision {
  /// x is a secret integer that does not wrap, and the divisor a whole number from 1 to 2^53.
  RoughDivision(Expr x, double divisor);

  /// Whether the quotient was rounded up, and whether down.
  Expr too_high() const { return rest.negative(); }
  Expr too_low() const { return (-rest).negative(); }

  Expr quotient;
  Expr rest;
};

}  // namespace mpc
