#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "mpc/ops/builtin.h"
#include "mpc/ops/neural/softmax.h"
#include "mpc/ops/real_lowering.h"
#include "mpc/ops/real_typing.h"
#include "mpc/ops/typing.h"
#include "tercet/error.h"
#include "tercet/math.h"

namespace mpc {
namespace {

// Logarithms keep this many fraction bits until they have been weighted and summed.
constexpr int log_bits = 28;

// `least` and `most` bound the logarithm of a probability.
Type loss_type(const Node& node, double least, double most) {
  require_secret_operand(node);
  const SoftmaxRows rows(node);
  if (node.operand(1).shape != rows.shape) {
    throw ShapeError(fmt::format("the predictions have shape {}, and the labels {}",
                                 to_string(rows.shape), to_string(node.operand(1).shape)));
  }
  const auto length = static_cast<double>(rows.length);
  Type type = fitted_type(node, hull({-most, -least}, exactly(0)) * exactly(length), 2);
  type.shape = reduced_shape(rows.shape, rows.axes, false);
  return type;
}

Array weighted(const Node& node, const Array& labels, const std::vector<Exact>& logs) {
  const Buffer<double> terms = real_buffer(labels);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    require_in_domain(terms[i] >= 0 && terms[i] <= 1, node, bad_label);
    if (terms[i] == 0) continue;
    require_in_domain(std::isfinite(logs[i]), node, impossible_class);
    terms[i] *= -static_cast<double>(logs[i]);
  }
  return to_array(node, scatter(terms, SoftmaxRows(node).spread, node.type.shape.size()));
}

Expr labels_of(Lowering& plan, Wire labels) {
  return comparable({plan, labels}).require({0, 1}, bad_label);
}

// The inner product of each row of x with that of y, rounded once.
Expr row_products(const SoftmaxRows& rows, Expr x, Expr y) {
  Ints order;
  for (std::int64_t axis = 0; axis < rows.shape.rank(); ++axis) {
    if (axis != rows.axes[0]) order.push_back(axis);
  }
  order.push_back(rows.axes[0]);
  const View by_rows = transposed_view(rows.shape, order);
  const MatmulStack stack{static_cast<std::size_t>(rows.kept.size()),
                          {1, static_cast<std::size_t>(rows.length), 1}};
  const Expr left = x.gather(by_rows);
  return {x.plan(), x.plan().matmul(left, y.gather(by_rows), stack)};
}

Wire lower_cross_entropy(Lowering& plan, const Node& node, std::span<const Wire> operands) {
  const SoftmaxRows rows(node);
  if (rows.shape.size() == 0) return plan.number(0, node.type.shape.size());
  const Expr labels = labels_of(plan, operands[1]);
  const Expr given = comparable({plan, operands[0]});
  const Expr used = select(above(labels, 0), given, given.number(1), given.fraction_bits());
  const Expr positive = comparable(used).require({ulp_of(given), infinity}, impossible_class);
  return row_products(rows, labels,
                      Logarithm::of(positive).log.scale(-std::numbers::ln2, 1, log_bits));
}

// sum(labels) ln(sum(e^gap)) - sum(labels gap).
Wire lower_softmax_cross_entropy(Lowering& plan, const Node& node, std::span<const Wire> operands) {
  const SoftmaxRows rows(node);
  if (rows.shape.size() == 0) return plan.number(0, node.type.shape.size());
  const int bits = node.type.fraction_bits;
  const Expr labels = labels_of(plan, operands[1]);
  const Exponentials terms = Exponentials::of({plan, operands[0]}, rows);
  const Expr mass = labels.sum(rows.shape, rows.axes);
  const Expr shift = (mass * terms.log_total.scale(std::numbers::ln2, 1, log_bits)).settle(bits);
  return shift - row_products(rows, labels, terms.gap).settle(bits);
}

Tensor per_row(const Tensor& result, const Tensor& upstream) {
  return reshape(upstream, SoftmaxRows(*result.node()).kept.extents());
}

std::vector<OpExample> entropy_examples(std::int64_t a, std::int64_t b, std::int64_t c) {
  return {{{{a, b}, {a, b}}}, {{{c, 2, a}, {c, 2, a}}, {{"axis", std::int64_t{0}}}}};
}

}  // namespace

const OpDef& ops::cross_entropy() {
  static const OpDef op{
      .name = "mpc_cross_entropy",
      .summary = "-sum(y log(x)) along `axis`, with at most 20 fraction bits",
      .arity = {2},
      .mixes_secrecy = false,
      .needs_secret = true,
      .defaults = {{"axis", std::int64_t{-1}}},
      .infer = [](const Node& node) { return loss_type(node, -44, 44); },
      .reference =
          [](const Node& node, std::span<const Array> operands) {
            std::vector<Exact> logs = exact_elements(operands[0], dense_view(operands[0].shape()));
            for (Exact& value : logs) value = std::log(value);
            return weighted(node, operands[1], logs);
          },
      .lower = lower_cross_entropy,
      .gradient =
          [](const Tensor& result, const Tensor& upstream, std::size_t operand) {
            const Tensor& x = result.node()->inputs[0];
            const Tensor& labels = result.node()->inputs[1];
            const Tensor slope = operand == 0 ? labels / mpc::where(labels > 0, x, 1) : mpc::log(x);
            return slope * -per_row(result, upstream);
          },
      .error_ulps = real_error_ulps,
      .error_relative = real_error_relative,
      .domain = "0 <= y <= 1, and x > 0 where y > 0; each unit of sum(y) adds 2e-8 to the error",
      .sample_domain = {0.25, 0.9},
      .examples = entropy_examples,
  };
  return op;
}

const OpDef& ops::softmax_cross_entropy() {
  static const OpDef op{
      .name = "mpc_softmax_cross_entropy",
      .summary = "-sum(y log_softmax(x)) along `axis`, with at most 20 fraction bits",
      .arity = {2},
      .mixes_secrecy = false,
      .needs_secret = true,
      // `normalized` vouches that each row of y sums to 1, which saves the gradient a product.
      .defaults = {{"axis", std::int64_t{-1}}, {"normalized", false}},
      .infer =
          [](const Node& node) {
            const Bounds x = operand_bounds(node, 0);
            return loss_type(node, x.low() - x.high() - 28, 0);
          },
      .reference =
          [](const Node& node, std::span<const Array> operands) {
            return weighted(node, operands[1], exact_log_softmax(operands[0], SoftmaxRows(node)));
          },
      .lower = lower_softmax_cross_entropy,
      .gradient =
          [](const Tensor& result, const Tensor& upstream, std::size_t operand) {
            const Node& node = *result.node();
            const Tensor& labels = node.inputs[1];
            const SoftmaxOptions along{.axis = node.attribute<std::int64_t>("axis")};
            if (operand == 1)
              return mpc::log_softmax(node.inputs[0], along) * -per_row(result, upstream);
            Tensor shares = mpc::softmax(node.inputs[0], along);
            if (!node.attribute<bool>("normalized"))
              shares = shares * SoftmaxRows(node).total(labels);
            return (shares - labels) * per_row(result, upstream);
          },
      .error_ulps = real_error_ulps,
      .error_relative = real_error_relative,
      .domain = "0 <= y <= 1; each unit of sum(y) adds 1e-7 to the error",
      .sample_domain = {0, 0.9},
      .examples = entropy_examples,
  };
  return op;
}

}  // namespace mpc
