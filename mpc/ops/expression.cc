#include "mpc/ops/expression.h"

#include "mpc/graph/intervals.h"
#include "mpc/ops/broadcasting.h"

namespace mpc {

Expr Expr::operand(Lowering& plan, std::span<const Wire> operands, std::size_t index) {
  const Expr x(plan, operands[index]);
  return x.secret() ? x.settle() : x;
}

Expr Expr::broadcast(Lowering& plan, const Node& node, std::span<const Wire> operands,
                     std::size_t index) {
  const Expr x = operand(plan, operands, index);
  const bool whole = x.size() == static_cast<std::size_t>(node.type.shape.size());
  return whole ? x : x.gather(operand_view(node, index));
}

// no + bit * (yes - no) is right modulo 2^64 however large the difference is.
Expr select(Expr bit, Expr yes, Expr no, int fraction_bits) {
  if (is_point(bit.bounds())) return (bit.bounds().low() == 1 ? yes : no).settle(fraction_bits);
  const Expr a = yes.settle(fraction_bits);
  const Expr b = no.settle(fraction_bits);
  const Expr gap = a.words() - b.words();
  return (b.words() + bit * gap).from_words(fraction_bits, hull(a.bounds(), b.bounds()));
}

}  // namespace mpc
