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
#include "tercet/math.h"

// With gap = x - max(x) and L = log2(sum(e^gap)) for each row, softmax is 2^(gap log2(e) - L), and
// log_softmax is gap - L ln(2).
namespace mpc {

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

    // A total is at least 1, and all the roundings in it come to less than 2^-24.
    const int length_bits = std::bit_width(static_cast<u64>(rows.length));
    const int term_bits = std::clamp(length_bits + 24, 40, 60);
    const Exponential terms = Exponential::of(gap, term_bits);
    const Expr total = terms.value.sum(rows.shape, rows.axes)
                           .settle(std::min(term_bits, 60 - length_bits))
                           .assume({0.5, infinity});
    // Adding more than the logarithm's error keeps every probability from passing 1.
    return {gap, terms.alive, terms.exponent, (total.log2() + 0x1p-26).assume({0, infinity})};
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
  const Exponentials terms = Exponentials::of({plan, operands[0]}, rows);
  if (logarithmic) {
    const Expr shift = terms.log_total.scale(std::numbers::ln2, 1, bits).gather(rows.spread);
    return terms.gap.scale(1, 1, bits) - shift;
  }
  return signed_power_of_two(terms.alive, terms.exponent - terms.log_total.gather(rows.spread),
                             terms.alive, bits);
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
