#include "mpc/ops/exact.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "mpc/core/encoding.h"
#include "mpc/core/precise.h"
#include "mpc/graph/intervals.h"
#include "mpc/ops/broadcasting.h"
#include "mpc/ops/builtin.h"
#include "mpc/ops/cleartext.h"
#include "mpc/ops/precise/mixed_precision.h"
#include "tercet/compare.h"

namespace mpc {
namespace {

static_assert(std::numeric_limits<Exact>::digits >= 64);

Bounds sure_bounds(Expr x) {
  return clamped(padded(x.bounds(), x.fraction_bits()), representable(x.fraction_bits()));
}

}  // namespace

std::vector<Exact> exact_elements(const Array& values, const View& view) {
  const Buffer<u64> positions(values.size());
  std::iota(positions.begin(), positions.end(), u64{0});
  std::vector<Exact> elements;
  elements.reserve(view.shape.size());
  for (const u64 i : gather(positions, view)) {
    elements.push_back(values.kind() == Kind::real ? static_cast<Exact>(values.reals()[i])
                                                   : static_cast<Exact>(values.integers()[i]));
  }
  return elements;
}

Array exact_result(const Node& node, std::span<const Exact> values) {
  if (node.type.kind == Kind::real) {
    return {node.type.shape, std::vector<double>(values.begin(), values.end())};
  }
  const Buffer<u128> integers(values.size());
  std::ranges::transform(values, integers.begin(), [](Exact value) {
    return static_cast<u128>(static_cast<i128>(std::clamp(value, -0x1p64L, 0x1p64L)));
  });
  return to_array(node, integers);
}

Array exact_map(const Node& node, std::span<const Array> operands,
                const std::function<Exact(std::span<const Exact>)>& rule) {
  std::vector<std::vector<Exact>> columns;
  columns.reserve(operands.size());
  for (std::size_t i = 0; i < operands.size(); ++i) {
    columns.push_back(exact_elements(operands[i], operand_view(node, i)));
  }
  std::vector<Exact> results(node.type.shape.size());
  std::vector<Exact> row(operands.size());
  for (std::size_t element = 0; element < results.size(); ++element) {
    for (std::size_t i = 0; i < row.size(); ++i) row[i] = columns[i][element];
    results[element] = rule(row);
  }
  return exact_result(node, results);
}

Bounds padded(const Bounds& bounds, int fraction_bits) {
  const auto margin = [=](double end) {
    const bool exact = std::abs(end) < std::ldexp(0x1p53, -fraction_bits);
    return exact || std::isinf(end) ? 0 : std::abs(end) * 0x1p-32;
  };
  return {bounds.low() - margin(bounds.low()), bounds.high() + margin(bounds.high())};
}

Expr comparable(Expr x) {
  x = x.settle();
  if (is_precise(x.fraction_bits())) return x;
  return x.words().from_words(x.fraction_bits(), sure_bounds(x));
}

Expr in_ulps(Expr x) {
  x = x.settle();
  if (is_precise(x.fraction_bits())) return x;
  return x.words().from_words(0, sure_bounds(x) * exactly(std::ldexp(1.0, x.fraction_bits())));
}

Expr from_ulps(Expr ulps, int fraction_bits, const Bounds& bounds) {
  if (is_precise(fraction_bits)) return ulps.assume(bounds);
  return ulps.words().from_words(fraction_bits, bounds / std::ldexp(1.0, fraction_bits));
}

Shape common_shape(const Node& node) {
  Shape shape = node.operand(0).shape;
  for (const Tensor& input : node.inputs) shape = broadcast_shape(shape, input.shape());
  return shape;
}

Tensor masked_gradient(const Tensor& result, const Tensor& upstream, const Tensor& mask,
                       std::size_t operand) {
  // A public gradient has no fraction bits of its own to give the product.
  const bool needs_bits = mask.type().secret && !upstream.type().secret;
  const Tensor factor =
      needs_bits ? to_real(mask, {.fraction_bits = result.type().fraction_bits}) : mask;
  return sum_to_shape(upstream * factor, result.node()->operand(operand).shape);
}

Tensor rectified_gradient(const Tensor& result, const Tensor& upstream) {
  const Tensor& x = result.node()->inputs[0];
  const auto suits = [](const Tensor& each) { return each.type().secret && is_fixed(each); };
  if (suits(x) && suits(upstream)) return apply(ops::where_positive(), {x, upstream});
  return masked_gradient(result, upstream, (is_fixed(x) ? x : result) > 0, 0);
}

std::vector<OpExample> single_examples(std::int64_t a, std::int64_t b, std::int64_t c) {
  return {{{{a, b, c}}}, {{Shape{}}}};
}

std::vector<OpExample> pair_examples(std::int64_t a, std::int64_t b, std::int64_t c) {
  return {{{{a, b}, {a, b}}}, {{{}, {}}}, {{{}, {a}}}, {{{a, 1, c}, {b, 1}}}};
}

std::vector<OpExample> triple_examples(std::int64_t a, std::int64_t b, std::int64_t c) {
  return {{{{a, b}, {a, b}, {a, b}}}, {{{a, b}, {}, {}}}, {{{c}, {a, 1, 1}, {b, 1}}}};
}

}  // namespace mpc
