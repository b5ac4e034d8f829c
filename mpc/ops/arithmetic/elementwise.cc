#include <cmath>
#include <functional>

#include "mpc/ops/broadcasting.h"
#include "mpc/ops/builtin.h"
#include "mpc/ops/cleartext.h"
#include "mpc/ops/exact.h"
#include "mpc/ops/typing.h"
#include "tercet/error.h"
#include "tercet/ops.h"

namespace mpc {
namespace {

Type binary_type(const Node& node, Bounds bounds) {
  return result_type(node, common_shape(node), bounds);
}

template <class Fn>
Array binary_reference(const Node& node, std::span<const Array> operands) {
  return in_the_clear(node, operands, [&](const auto& x) {
    return map(Fn(), gather(x[0], operand_view(node, 0)), gather(x[1], operand_view(node, 1)));
  });
}

template <Wire (Lowering::*Combine)(Wire, Wire)>
Wire lower_binary(Lowering& plan, const Node& node, std::span<const Wire> operands) {
  const Wire x = broadcast_operand(plan, node, operands, 0);
  const Wire y = broadcast_operand(plan, node, operands, 1);
  return (plan.*Combine)(x, y);
}

std::vector<OpExample> binary_examples(std::int64_t a, std::int64_t b, std::int64_t c) {
  return {{{{a, b}, {a, b}}}, {{{}, {}}}, {{{a, b, c}, {c}}}, {{{}, {a}}}, {{{a, 1, c}, {b, 1}}}};
}

const Tensor& operand_of(const Tensor& result, std::size_t index) {
  return result.node()->inputs[index];
}

}  // namespace

const OpDef& ops::add() {
  static const OpDef op{
      .name = "mpc_elementwise_add",
      .summary = "x + y",
      .arity = {2},
      .infer =
          [](const Node& node) {
            return binary_type(node, operand_bounds(node, 0) + operand_bounds(node, 1));
          },
      .reference = binary_reference<std::plus<>>,
      .lower = lower_binary<&Lowering::add>,
      .gradient =
          [](const Tensor& result, const Tensor& upstream, std::size_t operand) {
            return sum_to_shape(upstream, operand_of(result, operand).shape());
          },
      .error_ulps = 0.5,  // A public operand is rounded.
      .examples = binary_examples,
  };
  return op;
}

const OpDef& ops::sub() {
  static const OpDef op{
      .name = "mpc_elementwise_sub",
      .summary = "x - y",
      .arity = {2},
      .infer =
          [](const Node& node) {
            return binary_type(node, operand_bounds(node, 0) + -operand_bounds(node, 1));
          },
      .reference = binary_reference<std::minus<>>,
      .lower = lower_binary<&Lowering::subtract>,
      .gradient =
          [](const Tensor& result, const Tensor& upstream, std::size_t operand) {
            const Tensor total = sum_to_shape(upstream, operand_of(result, operand).shape());
            return operand == 0 ? total : -total;
          },
      .error_ulps = 0.5,
      .examples = binary_examples,
  };
  return op;
}

const OpDef& ops::mul() {
  static const OpDef op{
      .name = "mpc_elementwise_mul",
      .summary = "x * y",
      .arity = {2},
      .infer =
          [](const Node& node) {
            return binary_type(node, operand_bounds(node, 0) * operand_bounds(node, 1));
          },
      .reference = binary_reference<std::multiplies<>>,
      .lower = lower_binary<&Lowering::multiply>,
      .gradient =
          [](const Tensor& result, const Tensor& upstream, std::size_t operand) {
            return sum_to_shape(upstream * operand_of(result, 1 - operand),
                                operand_of(result, operand).shape());
          },
      .error_ulps = 1,
      .examples = binary_examples,
  };
  return op;
}

const OpDef& ops::square() {
  static const OpDef op{
      .name = "mpc_square",
      .summary = "x * x",
      .arity = {1},
      .infer =
          [](const Node& node) {
            return result_type(node, node.operand(0).shape, squared(operand_bounds(node, 0)));
          },
      .reference =
          [](const Node& node, std::span<const Array> operands) {
            return in_the_clear(node, operands,
                                [](const auto& x) { return map(std::multiplies(), x[0], x[0]); });
          },
      .lower = [](Lowering& plan, const Node&,
                  std::span<const Wire> x) { return plan.multiply(x[0], x[0]); },
      // Doubling the upstream gradient first is exact, and so rounds only once.
      .gradient = [](const Tensor& result, const Tensor& upstream,
                     std::size_t) { return operand_of(result, 0) * (2 * upstream); },
      .error_ulps = 1,
      .examples = [](std::int64_t a, std::int64_t b,
                     std::int64_t c) { return std::vector<OpExample>{{{Shape{}}}, {{{a, b, c}}}}; },
  };
  return op;
}

const OpDef& ops::scale() {
  static const OpDef op{
      .name = "mpc_scale",
      .summary = "x * factor / divisor, with neither rounded",
      .arity = {1},
      .defaults = {{"factor", 1.0}, {"divisor", 1.0}},
      .infer =
          [](const Node& node) {
            const auto factor = node.attribute<double>("factor");
            const auto divisor = node.attribute<double>("divisor");
            if (!std::isfinite(factor) || !std::isfinite(divisor) || divisor == 0) {
              throw InputError("the factor must be finite, and the divisor finite and not zero");
            }
            return result_type(node, node.operand(0).shape,
                               operand_bounds(node, 0) * exactly(factor) / divisor, Kind::real);
          },
      .reference =
          [](const Node& node, std::span<const Array> operands) {
            const auto factor = node.attribute<double>("factor");
            const auto divisor = node.attribute<double>("divisor");
            return to_array(node, map([=](double x) { return x * factor / divisor; },
                                      real_buffer(operands[0])));
          },
      .lower =
          [](Lowering& plan, const Node& node, std::span<const Wire> x) {
            return plan.scale(x[0], node.attribute<double>("factor"),
                              node.attribute<double>("divisor"), node.type.fraction_bits);
          },
      .gradient =
          [](const Tensor& result, const Tensor& upstream, std::size_t) {
            return apply(ops::scale(), {upstream}, result.node()->attributes);
          },
      .error_ulps = 1,
      .examples =
          [](std::int64_t a, std::int64_t b, std::int64_t) {
            return std::vector<OpExample>{{{{a, b}}, {{"factor", 0.1}}},
                                          {{Shape{}}, {{"factor", -1e-7}}},
                                          {{{a}}, {{"factor", 0.75}}},
                                          {{{a}}, {{"factor", 0.0}}},
                                          {{{b}}, {{"factor", -12.0}}},
                                          {{{b}}, {{"divisor", 1024.0}}},
                                          {{{a, b}}, {{"factor", 100.0}, {"divisor", -7.0}}}};
          },
  };
  return op;
}

const OpDef& ops::wrapping() {
  static const OpDef op{
      .name = "mpc_wrapping",
      .summary = "x, with no range checks on what is computed from it",
      .arity = {1},
      .infer =
          [](const Node& node) {
            Type type = result_type(node, node.operand(0).shape, node.operand(0).bounds);
            type.wraps = true;
            return type;
          },
      .reference = [](const Node&, std::span<const Array> operands) { return operands[0]; },
      .lower = [](Lowering&, const Node&, std::span<const Wire> x) { return x[0]; },
      .gradient = [](const Tensor&, const Tensor& upstream, std::size_t) { return upstream; },
      .examples = [](std::int64_t a, std::int64_t b,
                     std::int64_t) { return std::vector<OpExample>{{{{a, b}}}}; },
  };
  return op;
}

Tensor wrapping(const Tensor& x, const NameOptions& options) {
  if (x.type().kind == Kind::real)
    throw InputError("wrapping: argument 'x' is real, but only integers wrap");
  return apply(ops::wrapping(), {x}, {}, options.name);
}

Tensor add(const Tensor& x, const Tensor& y, const NameOptions& options) {
  return apply(ops::add(), {x, y}, {}, options.name);
}

Tensor elementwise_sub(const Tensor& x, const Tensor& y, const NameOptions& options) {
  if (x.type().secret || !y.type().secret) require_secret_number(x, "elementwise_sub", "x");
  if (y.type().secret) require_secret_number(y, "elementwise_sub", "y");
  return apply(ops::sub(), {x, y}, {}, options.name);
}

Tensor mul(const Tensor& x, const Tensor& y, const NameOptions& options) {
  return apply(ops::mul(), {x, y}, {}, options.name);
}

Tensor square(const Tensor& x, const NameOptions& options) {
  require_secret_number(x, "square", "x");
  return apply(ops::square(), {x}, {}, options.name);
}

Tensor scale(const Tensor& x, double factor, const NameOptions& options) {
  return apply(ops::scale(), {x}, {{"factor", factor}}, options.name);
}

Tensor operator+(const Tensor& x, const Tensor& y) { return add(x, y); }
Tensor operator-(const Tensor& x, const Tensor& y) { return apply(ops::sub(), {x, y}); }
Tensor operator*(const Tensor& x, const Tensor& y) { return mul(x, y); }
Tensor operator-(const Tensor& x) { return x * -1; }

Tensor operator/(const Tensor& x, double divisor) {
  if (divisor == 0) throw InputError("operator/: the divisor is zero");
  return apply(ops::scale(), {x}, {{"divisor", divisor}});
}

}  // namespace mpc
