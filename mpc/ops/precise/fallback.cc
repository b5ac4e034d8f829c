#include "mpc/ops/precise/fallback.h"

#include <vector>

#include "mpc/ops/builtin.h"
#include "mpc/ops/cleartext.h"
#include "mpc/ops/typing.h"
#include "tercet/error.h"
#include "tercet/ops.h"

namespace mpc {
namespace {

Type fallback_type(const Node& node) {
  const Shape& shape = node.operand(0).shape;
  if (node.operand(1).shape != shape) throw ShapeError("its two values differ in shape");
  if (node.operand(0).fraction_bits == 0 || node.operand(1).fraction_bits == 0)
    throw InputError("its two values must be secret reals");
  if (node.inputs.size() > 2 && (node.operand(2).kind != Kind::bit || !node.operand(2).secret))
    throw InputError("its doubt must be secret bits");
  return result_type(node, shape, hull(operand_bounds(node, 0), operand_bounds(node, 1)),
                     Kind::real);
}

Wire lower_fallback(Lowering& plan, const Node& /*node*/, std::span<const Wire> operands) {
  if (!plan.is_fast()) return operands[1];
  if (operands.size() > 2) plan.guard(operands[2], 0);
  return operands[0];
}

}  // namespace

const OpDef& ops::fallback() {
  static const OpDef op{
      .name = "mpc_fallback",
      .summary =
          "x in the fast plan, whose guard trips if the bit z is set, and y in the exact plan",
      .arity = {2, 3},
      .infer = fallback_type,
      .reference =
          [](const Node& node, std::span<const Array> operands) {
            return to_array(node, real_buffer(operands[1]));
          },
      .lower = lower_fallback,
      .gradient = [](const Tensor&, const Tensor& upstream,
                     std::size_t operand) { return operand == 1 ? upstream : scale(upstream, 0); },
      .domain = "x and y are the same but for rounding, unless z is set",
  };
  return op;
}

Tensor fallback(const Tensor& quick, const Tensor& careful, const std::optional<Tensor>& doubt) {
  std::vector<Tensor> operands{quick, careful};
  if (doubt) operands.push_back(*doubt);
  return apply(ops::fallback(), operands);
}

bool reads_operand(const Node& node, std::size_t operand, bool fast) {
  return node.op != &ops::fallback() || (operand == 1) != fast;
}

}  // namespace mpc
