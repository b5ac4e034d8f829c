#include "tercet/compare.h"

#include <cmath>
#include <functional>

#include "mpc/core/encoding.h"
#include "mpc/ops/builtin.h"
#include "mpc/ops/exact.h"
#include "mpc/ops/typing.h"

namespace mpc {
namespace {

bool is_real_beside_integers(const Node& node, std::size_t index) {
  const Type& type = node.operand(index);
  return !type.secret && type.kind == Kind::real && node.inputs.size() == 2 &&
         node.operand(1 - index).kind != Kind::real;
}

// Every integer compares with this as it does with the value.
double nearest_half(double value) {
  return value == std::floor(value) ? value : std::floor(value) + 0.5;
}

// The fraction bits at which one operand of a secret comparison is read.
int bits_of(const Node& node, std::size_t index) {
  const Type& type = node.operand(index);
  if (type.secret || type.kind != Kind::real) return type.fraction_bits;
  return is_real_beside_integers(node, index) ? 1 : node.operand(1 - index).fraction_bits;
}

Exact as_shared(const Node& node, std::size_t index, Exact value) {
  if (!node.type.secret || is_real_beside_integers(node, index)) return value;
  const int bits = bits_of(node, index);
  return std::ldexp(std::round(std::ldexp(value, bits)), -bits);
}

Expr lower_operand(Lowering& plan, const Node& node, std::span<const Wire> operands,
                   std::size_t index) {
  Expr x = Expr::broadcast(plan, node, operands, index);
  if (is_real_beside_integers(node, index)) {
    const Bounds range(nearest_half(x.bounds().low()), nearest_half(x.bounds().high()));
    x = {plan, plan.map_public(x, nearest_half, range)};
  }
  int bits = bits_of(node, index);
  // A single number that is too large for these fraction bits has zeros in the last of them.
  if (!x.secret() && x.bounds().low() == x.bounds().high()) {
    while (bits > 0 && !contains(representable(bits), x.bounds())) --bits;
  }
  return comparable(x.settle(bits));
}

// +1 or -1 for public reals that lie above or below all that any secret can hold; otherwise 0.
int beyond_secrets(const Type& type) {
  if (type.secret || type.kind != Kind::real) return 0;
  return type.bounds.low() >= 0x1p63 ? 1 : (type.bounds.high() < -0x1p63 ? -1 : 0);
}

// Subtracting even 0 from an integer of unknown size would take a guard.
Expr below(Expr x, Expr y) { return y.bounds() == exactly(0) ? x.negative() : less(x, y); }

// With a = [x < y] and b = [y < x], exactly one of a, b and 1 - a - b is 1, so a relation is the
// sum of those for which it holds.
template <class Relation>
Wire lower_comparison(Lowering& plan, const Node& node, std::span<const Wire> operands) {
  const Relation holds;
  const auto size = static_cast<std::size_t>(node.type.shape.size());
  const int x_side = beyond_secrets(node.operand(0));
  const int y_side = beyond_secrets(node.operand(1));
  if (x_side != y_side) return plan.number(holds(x_side, y_side) ? 1 : 0, size);

  const Expr x = lower_operand(plan, node, operands, 0);
  const Expr y = lower_operand(plan, node, operands, 1);
  const bool on_tie = holds(0, 0);
  Expr differs = x.number(0);
  if (holds(0, 1) != on_tie) differs = differs + below(x, y);
  if (holds(1, 0) != on_tie) differs = differs + below(y, x);
  return on_tie ? 1 - differs : differs;
}

Type bit_type(const Node& node) {
  return {.shape = common_shape(node),
          .secret = result_type(node, {}, {}).secret,
          .kind = Kind::bit,
          .bounds = {0, 1}};
}

template <class Relation>
OpDef comparison(std::string_view name, std::string_view summary) {
  return {
      .name = name,
      .summary = summary,
      .arity = {2},
      .infer = bit_type,
      .reference =
          [](const Node& node, std::span<const Array> operands) {
            return exact_map(node, operands, [&](std::span<const Exact> x) {
              return Relation()(as_shared(node, 0, x[0]), as_shared(node, 1, x[1]));
            });
          },
      .lower = lower_comparison<Relation>,
      .examples = pair_examples,
  };
}

}  // namespace

const OpDef& ops::less() {
  static const OpDef op = comparison<std::less<>>("mpc_less", "The bits x < y");
  return op;
}

const OpDef& ops::less_equal() {
  static const OpDef op = comparison<std::less_equal<>>("mpc_less_equal", "The bits x <= y");
  return op;
}

const OpDef& ops::greater() {
  static const OpDef op = comparison<std::greater<>>("mpc_greater", "The bits x > y");
  return op;
}

const OpDef& ops::greater_equal() {
  static const OpDef op = comparison<std::greater_equal<>>("mpc_greater_equal", "The bits x >= y");
  return op;
}

const OpDef& ops::equal() {
  static const OpDef op = comparison<std::equal_to<>>("mpc_equal", "The bits x == y");
  return op;
}

const OpDef& ops::not_equal() {
  static const OpDef op = comparison<std::not_equal_to<>>("mpc_not_equal", "The bits x != y");
  return op;
}

const OpDef& ops::to_bit() {
  static const OpDef op{
      .name = "mpc_to_bit",
      .summary = "The bits x != 0",
      .arity = {1},
      .infer = bit_type,
      .reference =
          [](const Node& node, std::span<const Array> operands) {
            return exact_map(node, operands, [&](std::span<const Exact> x) {
              return as_shared(node, 0, x[0]) != 0;
            });
          },
      .lower = [](Lowering& plan, const Node&, std::span<const Wire> operands) -> Wire {
        const Expr x = comparable(Expr::operand(plan, operands, 0));
        return x.negative() + (-x).negative();
      },
      .examples = single_examples,
  };
  return op;
}

Tensor less(const detail::Operand& x, const detail::Operand& y, const NameOptions& options) {
  return apply(ops::less(), {x.tensor, y.tensor}, {}, options.name);
}

Tensor less_equal(const detail::Operand& x, const detail::Operand& y, const NameOptions& options) {
  return apply(ops::less_equal(), {x.tensor, y.tensor}, {}, options.name);
}

Tensor greater(const detail::Operand& x, const detail::Operand& y, const NameOptions& options) {
  return apply(ops::greater(), {x.tensor, y.tensor}, {}, options.name);
}

Tensor greater_equal(const detail::Operand& x, const detail::Operand& y,
                     const NameOptions& options) {
  return apply(ops::greater_equal(), {x.tensor, y.tensor}, {}, options.name);
}

Tensor equal(const detail::Operand& x, const detail::Operand& y, const NameOptions& options) {
  return apply(ops::equal(), {x.tensor, y.tensor}, {}, options.name);
}

Tensor not_equal(const detail::Operand& x, const detail::Operand& y, const NameOptions& options) {
  return apply(ops::not_equal(), {x.tensor, y.tensor}, {}, options.name);
}

Tensor to_bit(const Tensor& x, const NameOptions& options) {
  return apply(ops::to_bit(), {x}, {}, options.name);
}

}  // namespace mpc
