#include <fmt/format.h>

#include <functional>

#include "mpc/ops/builtin.h"
#include "mpc/ops/exact.h"
#include "mpc/ops/typing.h"
#include "tercet/compare.h"
#include "tercet/error.h"

namespace mpc {
namespace {

void require_bits(const Type& type, std::string_view argument) {
  if (type.kind != Kind::bit) {
    throw InputError(
        fmt::format("argument '{}' is a {}, but must hold bits: compare it, or use to_bit",
                    argument, to_string(type)));
  }
}

Type logical_type(const Node& node) {
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    require_bits(node.operand(i), i == 0 ? "x" : "y");
  }
  return result_type(node, common_shape(node), {0, 1}, Kind::bit);
}

// The examples, with bits for their first `count` operands.
std::vector<OpExample> on_bits(std::vector<OpExample> examples, std::size_t count) {
  for (OpExample& example : examples) example.kinds.assign(count, Kind::bit);
  return examples;
}

template <class Rule, Expr (*formula)(Expr, Expr)>
OpDef connective(std::string_view name, std::string_view summary) {
  return {
      .name = name,
      .summary = summary,
      .arity = {2},
      .infer = logical_type,
      .reference =
          [](const Node& node, std::span<const Array> operands) {
            return exact_map(node, operands,
                             [](std::span<const Exact> x) { return Rule()(x[0] != 0, x[1] != 0); });
          },
      .lower = [](Lowering& plan, const Node& node, std::span<const Wire> operands) -> Wire {
        const Expr x = Expr::broadcast(plan, node, operands, 0);
        const Expr y = Expr::broadcast(plan, node, operands, 1);
        return formula(x, y);
      },
      .domain = "bits",
      .examples = [](std::int64_t a, std::int64_t b,
                     std::int64_t c) { return on_bits(pair_examples(a, b, c), 2); },
  };
}

Expr both(Expr x, Expr y) { return x * y; }
Expr either(Expr x, Expr y) { return x + y - x * y; }
Expr just_one(Expr x, Expr y) { return x + y - 2 * (x * y); }

}  // namespace

const OpDef& ops::logical_and() {
  static const OpDef op = connective<std::logical_and<>, both>("mpc_logical_and", "x and y");
  return op;
}

const OpDef& ops::logical_or() {
  static const OpDef op = connective<std::logical_or<>, either>("mpc_logical_or", "x or y");
  return op;
}

const OpDef& ops::logical_xor() {
  static const OpDef op =
      connective<std::not_equal_to<>, just_one>("mpc_logical_xor", "x or y, but not both");
  return op;
}

const OpDef& ops::logical_not() {
  static const OpDef op{
      .name = "mpc_logical_not",
      .summary = "Not x",
      .arity = {1},
      .infer = logical_type,
      .reference =
          [](const Node& node, std::span<const Array> operands) {
            return exact_map(node, operands, [](std::span<const Exact> x) { return x[0] == 0; });
          },
      .lower = [](Lowering& plan, const Node&, std::span<const Wire> x) -> Wire {
        return 1 - Expr(plan, x[0]);
      },
      .domain = "bits",
      .examples = [](std::int64_t a, std::int64_t b,
                     std::int64_t c) { return on_bits(single_examples(a, b, c), 1); },
  };
  return op;
}

const OpDef& ops::where() {
  static const OpDef op{
      .name = "mpc_where",
      .summary = "x where the condition is 1, and y where it is 0",
      .arity = {3},
      .infer =
          [](const Node& node) {
            require_bits(node.operand(0), "condition");
            return result_type(node, common_shape(node),
                               hull(operand_bounds(node, 1), operand_bounds(node, 2)), Kind::bit);
          },
      .reference =
          [](const Node& node, std::span<const Array> operands) {
            return exact_map(node, operands,
                             [](std::span<const Exact> x) { return x[0] != 0 ? x[1] : x[2]; });
          },
      .lower = [](Lowering& plan, const Node& node, std::span<const Wire> operands) -> Wire {
        const Expr condition = Expr::broadcast(plan, node, operands, 0);
        const Expr x = Expr::broadcast(plan, node, operands, 1);
        const Expr y = Expr::broadcast(plan, node, operands, 2);
        return select(condition, x, y, node.type.fraction_bits);
      },
      .gradient =
          [](const Tensor& result, const Tensor& upstream, std::size_t operand) {
            const Tensor& condition = result.node()->inputs[0];
            return masked_gradient(result, upstream, operand == 1 ? condition : !condition,
                                   operand);
          },
      .error_ulps = 0.5,  // A public operand is rounded.
      .domain = "the condition is bits; x and y fit the result's type",
      .examples = [](std::int64_t a, std::int64_t b,
                     std::int64_t c) { return on_bits(triple_examples(a, b, c), 1); },
  };
  return op;
}

Tensor logical_and(const Tensor& x, const Tensor& y, const NameOptions& options) {
  return apply(ops::logical_and(), {x, y}, {}, options.name);
}

Tensor logical_or(const Tensor& x, const Tensor& y, const NameOptions& options) {
  return apply(ops::logical_or(), {x, y}, {}, options.name);
}

Tensor logical_xor(const Tensor& x, const Tensor& y, const NameOptions& options) {
  return apply(ops::logical_xor(), {x, y}, {}, options.name);
}

Tensor logical_not(const Tensor& x, const NameOptions& options) {
  return apply(ops::logical_not(), {x}, {}, options.name);
}

Tensor where(const Tensor& condition, const detail::Operand& x, const detail::Operand& y,
             const NameOptions& options) {
  return apply(ops::where(), {condition, x.tensor, y.tensor}, {}, options.name);
}

Tensor operator&(const Tensor& x, const Tensor& y) { return logical_and(x, y); }
Tensor operator|(const Tensor& x, const Tensor& y) { return logical_or(x, y); }
Tensor operator^(const Tensor& x, const Tensor& y) { return logical_xor(x, y); }
Tensor operator!(const Tensor& x) { return logical_not(x); }

}  // namespace mpc
