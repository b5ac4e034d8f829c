#include "mpc/ops/precise/decisions.h"

#include <algorithm>
#include <cmath>

#include "mpc/core/precise.h"
#include "mpc/graph/intervals.h"
#include "mpc/ops/builtin.h"
#include "mpc/ops/exact.h"
#include "mpc/ops/precise/functions.h"

namespace mpc {
namespace {

// [x < y], where a public side stands for all that rounds to it.
Expr precisely_less(Expr x, Expr y) {
  if (x.secret() && y.secret()) return less(x.settle(precise), y.settle(precise));
  const Expr known = x.secret() ? y : x;
  const auto mapped = [&](double (*fn)(double), const Bounds& range) {
    return Expr(known.plan(), known.plan().map_public(known, fn, range)).settle(precise);
  };
  const Bounds range = clamped(known.bounds(), within(2 * largest_precise));
  const Expr number = mapped(
      [](double value) { return std::clamp(value, -2 * largest_precise, 2 * largest_precise); },
      range);
  constexpr auto half_gap_above = [](double value) {
    const double half = (std::nextafter(value, infinity) - value) / 2;
    return std::abs(value) > largest_precise || half < std::ldexp(1.0, -precise) ? 0 : half;
  };
  const Bounds gaps(0, range.magnitude() * 0x1p-53);
  if (y.secret()) return less(number + mapped(half_gap_above, gaps), y);
  return less(
      x, number - mapped([](double value) { return decltype(half_gap_above)()(-value); }, gaps));
}

}  // namespace

Expr precise_floor(Expr x) {
  x = x.settle();
  const Expr rough = x.settle(0);
  return rough - (x - rough).assume(within(1)).negative();
}

Lowered precise_comparison(Lowering& plan, const Node& node, std::span<const Wire> operands) {
  const Expr x = Expr::broadcast(plan, node, operands, 0);
  const Expr y = Expr::broadcast(plan, node, operands, 1);
  if (node.op == &ops::less()) return {precisely_less(x, y)};
  if (node.op == &ops::greater()) return {precisely_less(y, x)};
  if (node.op == &ops::less_equal()) return {1 - precisely_less(y, x)};
  if (node.op == &ops::greater_equal()) return {1 - precisely_less(x, y)};
  const Expr below = precisely_less(x, y);
  const Expr differs = below + precisely_less(y, x);
  return {node.op == &ops::equal() ? 1 - differs : differs};
}

// The nudge is less than the gap between x and the next double, so it moves no input to another
// whole number.
Lowered precise_rounding(Lowering& plan, const Node& node, std::span<const Wire> operands) {
  const Expr x = Expr::operand(plan, operands, 0);
  const Expr nudge = (0x1.ff8p-54 * size_of(x)).settle();
  const auto down = [&](Expr value) { return precise_floor(value + nudge); };
  const auto up = [&](Expr value) { return -down(-value); };
  if (node.op == &ops::floor()) return {down(x)};
  if (node.op == &ops::ceil()) return {up(x)};
  if (node.op == &ops::to_integer()) {
    const Expr whole = down(size_of(x)).settle();
    return {select(x.negative(), -whole, whole, 0)};
  }
  // On a tie the two differ, and the higher is taken only if it is even.
  const Expr higher = down(x + 0.5).settle();
  const Expr tie = (higher - up(x - 0.5)).assume({0, 1});
  const Expr odd = (higher - 2 * precise_floor(higher.scale(1, 2, precise))).assume({0, 1});
  return {higher - tie * odd};
}

}  // namespace mpc
