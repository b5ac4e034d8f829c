#pragma once

#include "mpc/ops/precise/rules.h"

// The ops that turn on which side of a number a precise real lies. It has more digits than a
// double, in which 0.3 * 10 is below 3. So these first round it to a double, or nearly.
namespace mpc {

/// The integer that is nearest to x, or the even one on a tie, from the floor and the ceiling of
/// 2x.
Expr nearest_even(const Node& node, Expr twice_floor, Expr twice_ceiling);

/// Half the way to the next double. In a comparison, a public number stands for all that is nearer.
double half_gap_above(double value);

Lowered precise_comparison(Lowering& plan, const Node& node, std::span<const Wire> operands);
/// `floor`, `ceil`, `round` and `to_integer`.
Lowered precise_rounding(Lowering& plan, const Node& node, std::span<const Wire> operands);

}  // namespace mpc
