#include "mpc/ops/precise/decisions.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "mpc/core/precise.h"
#include "mpc/graph/intervals.h"
#include "mpc/ops/builtin.h"
#include "mpc/ops/exact.h"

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
  const Bounds gaps(0, range.magnitude() * 0x1p-53);
  if (y.secret()) return less(number + mapped(half_gap_above, gaps), y);
  return less(x, number - mapped([](double value) { return half_gap_above(-value); }, gaps));
}

}  // namespace

double half_gap_above(double value) {
  const double half = (std::nextafter(value, infinity) - value) / 2;
  return std::abs(value) > largest_precise || half < std::ldexp(1.0, -precise) ? 0 : half;
}

// Their sum is even just where x is a multiple of 1/2, and a quarter of it rounds as x does.
Expr nearest_even(const Node& node, Expr twice_floor, Expr twice_ceiling) {
  const Expr sum = twice_floor + twice_ceiling;
  const std::array<Wire, 1> quarters{sum.words().from_words(2, sum.bounds() / 4)};
  return {sum.plan(), ops::round().lower(sum.plan(), node, quarters)};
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

Lowered precise_rounding(Lowering& plan, const Node& node, std::span<const Wire> operands) {
  const Expr x = Expr::operand(plan, operands, 0);
  if (node.op == &ops::floor()) return {plan.whole_neighbours(x, true).floor};
  if (node.op == &ops::ceil()) return {plan.whole_neighbours(x, true).ceiling};
  const bool nearest = node.op == &ops::round();
  const auto [floor, ceiling] = plan.whole_neighbours(nearest ? 2 * x : x, false);
  const Expr down(plan, floor);
  const Expr up(plan, ceiling);
  return {nearest ? nearest_even(node, down, up) : select(down.negative(), up, down, 0)};
}

}  // namespace mpc
