#include "mpc/ops/neural/softmax.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "mpc/ops/builtin.h"
#include "mpc/ops/comparisons/extrema.h"
#include "mpc/ops/exact.h"
#include "mpc/ops/real_lowering.h"
#include "mpc/ops/real_typing.h"
#include "mpc/ops/typing.h"
#include "mpc/protocols/common/tables.h"
#include "tercet/math.h"

// With gap = x - max(x) and L = log2(sum(e^gap)) for each row, softmax is e^gap 2^-L, and
// log_softmax is gap - L ln(2).
namespace mpc {
namespace {

constexpr int total_bits = 26;

int bits_of_length(const SoftmaxRows& rows) {
  return std::bit_width(static_cast<u64>(rows.length));
}

// A total is at least 1/2. There is only one for each row, so it is compared with every power of
// two at once, which takes less than half the rounds of `log2`.
Expr log2_of_total(Expr total) {
  const int top = std::max(std::ilogb(total.bounds().high()), 0);
  const Expr ones = total.number(1).settle(0);
  Expr raised = total;
  Expr exponent = top * ones;
  for (int k = 0; k <= top; ++k) {
    const double power = std::ldexp(1.0, k);
    const Expr shortfall = power - total;
    raised = raised +
             std::ldexp(1.0, top - k) * total.where_positive(shortfall, false).assume({0, power});
    exponent = exponent - ones.where_positive(shortfall, false);
  }
  const Expr mantissa = raised.scale(1, std::ldexp(1.0, top), total_bits + top).assume({1, 2});
  return exponent + (mantissa - 1)
                        .series(function_tables::log2_of_one_plus, {-0x1p-26, 1 + 0x1p-26},
                                exponent_fraction_bits);
}

}  // namespace

SoftmaxRows::SoftmaxRows(const Node& node)
    : shape(node.operand(0).shape),
      axes{static_cast<std::int64_t>(axis_index(shape, node.attribute<std::int64_t>("axis")))},
      kept(reduced_shape(shape, axes, true)),
      spread(broadcast_view(kept, shape)),
      length(shape[axes[0]]) {}

Tensor SoftmaxRows::total(const Tensor& x) const {
  return apply(ops::sum(), {x}, {{"axes", axes}, {"keepdims", true}});
}

Exponentials Exponentials::of(Expr x, const SoftmaxRows& rows) {
  Lowering& plan = x.plan();
  const auto compute = [&]() -> std::vector<Wire> {
    const Expr logits = comparable(x);
    const Expr greatest = max_along(logits, rows.shape, rows.axes).gather(rows.spread);
    const Expr gap = (logits - greatest).assume({-infinity, 0});

    // A total is at least 1, and the roundings of its terms come to less than its own.
    const Expr terms = exponential(gap, std::min(bits_of_length(rows) + total_bits, 60));
    const Expr total = terms.sum(rows.shape, rows.axes).settle(total_bits).assume({0.5, infinity});
    // Adding more than the logarithm's error keeps every log-probability from passing 0.
    return {gap, terms, total, (log2_of_total(total) + 0x1.4p-25).assume({0, infinity})};
  };
  const std::vector<Wire> parts =
      plan.once(x, "softmax " + to_string(rows.shape) + to_string(rows.axes), compute);
  return {{plan, parts[0]}, {plan, parts[1]}, {plan, parts[2]}, {plan, parts[3]}};
}

std::vector<Exact> exact_log_softmax(const Array& x, const SoftmaxRows& rows) {
  std::vector<Exact> values = exact_elements(x, dense_view(rows.shape));
  const Buffer<u64> numbers(rows.kept.size());
  std::iota(numbers.begin(), numbers.end(), u64{0});
  const Buffer<u64> row = gather(numbers, rows.spread);

  std::vector<Exact> greatest(numbers.size(), -infinity);
  std::vector<Exact> total(numbers.size());
  for (std::size_t i = 0; i < values.size(); ++i)
    greatest[row[i]] = std::max(greatest[row[i]], values[i]);
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] -= greatest[row[i]];
    total[row[i]] += std::exp(values[i]);
  }
  for (std::size_t i = 0; i < values.size(); ++i) values[i] -= std::log(total[row[i]]);
  return values;
}

namespace {

template <bool logarithmic>
Type infer_softmax(const Node& node) {
  require_secret_operand(node);
  const SoftmaxRows rows(node);
  if (!logarithmic) return fitted_type(node, {0, 1}, 0);
  const Bounds x = operand_bounds(node, 0);
  const double least = x.low() - x.high() - std::log(static_cast<double>(rows.length) + 1);
  // Both terms may be rounded, to as little as one fraction bit.
  return fitted_type(node, {least, 0}, 1, {-infinity, 0});
}

template <bool logarithmic>
Array softmax_reference(const Node& node, std::span<const Array> operands) {
  std::vector<Exact> results = exact_log_softmax(operands[0], SoftmaxRows(node));
  if (!logarithmic) {
    for (Exact& value : results) value = std::exp(value);
  }
  return exact_result(node, results);
}

template <bool logarithmic>
Wire lower_softmax(Lowering& plan, const Node& node, std::span<const Wire> operands) {
  const SoftmaxRows rows(node);
  if (rows.shape.size() == 0) return plan.number(0, 0);
  const int bits = node.type.fraction_bits;
  const Exponentials parts = Exponentials::of({plan, operands[0]}, rows);
  if (logarithmic) {
    const Expr shift = parts.log_total.scale(std::numbers::ln2, 1, bits).gather(rows.spread);
    return parts.gap.scale(1, 1, bits) - shift;
  }
  // The margin outweighs the rounding of both factors, so that no probability passes 1.
  const int factor_bits = std::min(bits + 9, total_bits + 1);
  const Expr inverse = (-std::ldexp(4.0, -factor_bits) - parts.log_total)
                           .exp2(std::max(factor_bits, bits_of_length(rows) + 1));
  // A probability below half an ulp is 0, and is never rounded up.
  const Expr terms = parts.terms.settle(factor_bits);
  const Expr least = parts.total.scale(1, std::ldexp(2.0, bits), factor_bits).settle() +
                     std::ldexp(3.0, -factor_bits);
  const Expr kept = terms.where_positive(terms - least.gather(rows.spread), true);
  return (kept * inverse.gather(rows.spread)).assume({0, 1}).scale(1, 1, bits);
}

template <bool logarithmic>
OpDef softmax_op(std::string_view name, std::string_view summary) {
  return {
      .name = name,
      .summary = summary,
      .arity = {1},
      .needs_secret = true,
      .defaults = {{"axis", std::int64_t{-1}}},
      .infer = infer_softmax<logarithmic>,
      .reference = softmax_reference<logarithmic>,
      .lower = lower_softmax<logarithmic>,
      .gradient =
          [](const Tensor& result, const Tensor& upstream, std::size_t) {
            const SoftmaxRows rows(*result.node());
            return logarithmic ? upstream - exp(result) * rows.total(upstream)
                               : result * (upstream - rows.total(upstream * result));
          },
      .error_ulps = real_error_ulps,
      .error_relative = real_error_relative,
      .examples =
          [](std::int64_t a, std::int64_t b, std::int64_t c) {
            return std::vector<OpExample>{
                {{{a, b}}}, {{{c}}}, {{{a, b, c}}, {{"axis", std::int64_t{1}}}}};
          },
  };
}

}  // namespace

const OpDef& ops::softmax() {
  static const OpDef op = softmax_op<false>(
      "mpc_softmax", "e^x over its sum along `axis`, with at most 20 fraction bits");
  return op;
}

const OpDef& ops::log_softmax() {
  static const OpDef op = softmax_op<true>(
      "mpc_log_softmax", "The logarithm of softmax along `axis`, with at most 20 fraction bits");
  return op;
}

Tensor softmax(const Tensor& x, const SoftmaxOptions& options) {
  return apply(ops::softmax(), {x}, {{"axis", options.axis}}, options.name);
}

Tensor log_softmax(const Tensor& x, const SoftmaxOptions& options) {
  return apply(ops::log_softmax(), {x}, {{"axis", options.axis}}, options.name);
}

}  // namespace mpc
