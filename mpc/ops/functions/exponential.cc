#include <cmath>
#include <numbers>

#include "mpc/core/encoding.h"
#include "mpc/ops/builtin.h"
#include "mpc/ops/exact.h"
#include "mpc/ops/real_lowering.h"
#include "mpc/ops/real_typing.h"
#include "mpc/ops/typing.h"
#include "tercet/math.h"

namespace mpc {
namespace {

constexpr std::string_view no_logarithm =
    "an argument is zero or negative, and has no logarithm: keep it at least one ulp "
    "(1.5e-5 by default), as with maximum";

}  // namespace

const OpDef& ops::exp() {
  static const OpDef op{
      .name = "mpc_exp",
      .summary = "e^x",
      .arity = {1},
      .needs_secret = true,
      .infer =
          [](const Node& node) {
            require_secret_operand(node);
            const Bounds x = operand_bounds(node, 0);
            return real_type(node, {std::exp(x.low()), std::exp(x.high())});
          },
      .reference =
          [](const Node& node, std::span<const Array> operands) {
            return real_map(node, operands, [](double x) { return std::exp(x); });
          },
      .lower = [](Lowering& plan, const Node& node, std::span<const Wire> x) -> Wire {
        return exponential(comparable({plan, x[0]}), node.type.fraction_bits);
      },
      .gradient = [](const Tensor& result, const Tensor& upstream,
                     std::size_t) { return upstream * result; },
      .error_ulps = real_error_ulps,
      .error_relative = real_error_relative,
      .domain = "x < (62 - f) ln 2 with f fraction bits, which is 31.88 with 16",
      .sample_domain = {-30, 10},
      .examples = single_examples,
  };
  return op;
}

const OpDef& ops::log() {
  static const OpDef op{
      .name = "mpc_log",
      .summary = "The natural logarithm, with at most 20 fraction bits",
      .arity = {1},
      .needs_secret = true,
      .infer =
          [](const Node& node) {
            require_secret_operand(node);
            const int bits = node.operand(0).fraction_bits;
            const Bounds x =
                clamped(operand_bounds(node, 0), {std::ldexp(1.0, -bits), computable(bits).high()});
            return fitted_type(node, {std::log(x.low()), std::log(x.high())}, 1e-7);
          },
      .reference =
          [](const Node& node, std::span<const Array> operands) {
            return real_map(node, operands, [&](double x) {
              require_in_domain(x > 0, node, no_logarithm);
              return std::log(x);
            });
          },
      .lower = [](Lowering& plan, const Node& node, std::span<const Wire> operands) -> Wire {
        const Expr x = comparable({plan, operands[0]});
        const Expr positive = x.require({ulp_of(x), infinity}, no_logarithm);
        return Logarithm::of(positive).log.scale(std::numbers::ln2, 1, node.type.fraction_bits);
      },
      .gradient = [](const Tensor& result, const Tensor& upstream,
                     std::size_t) { return upstream / result.node()->inputs[0]; },
      .error_ulps = real_error_ulps,
      .error_relative = real_error_relative,
      .domain = "x > 0",
      .sample_domain = {0.25, 1e5},
      .examples = single_examples,
  };
  return op;
}

Tensor exp(const Tensor& x, const NameOptions& options) {
  return apply(ops::exp(), {x}, {}, options.name);
}

Tensor log(const Tensor& x, const NameOptions& options) {
  return apply(ops::log(), {x}, {}, options.name);
}

}  // namespace mpc
