#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "mpc/graph/op_def.h"
#include "mpc/ops/expression.h"

// What the ops that must be right to the last bit have in common.
namespace mpc {

/// Holds every double and every 64-bit integer exactly.
using Exact = long double;

/// The elements of `values` that `view` shows.
std::vector<Exact> exact_elements(const Array& values, const View& view);
/// The result of `node`. Throws RangeError naming it if an element is beyond its kind.
Array exact_result(const Node& node, std::span<const Exact> values);
/// The reference of an element-by-element op. `rule` takes one element of each operand.
Array exact_map(const Node& node, std::span<const Array> operands,
                const std::function<Exact(std::span<const Exact>)>& rule);

/// Bounds are doubles, so an end beyond 2^53 ulps may be a little short. This moves it outwards.
Bounds padded(const Bounds& bounds, int fraction_bits);
/// The secret x, settled, with bounds that hold to the last bit, and no longer wrapping.
Expr comparable(Expr x);
/// The same as a whole number of ulps. A precise real, which no integer could hold, stays as it is.
Expr in_ulps(Expr x);
/// The reverse, given bounds in ulps that the caller vouches for.
Expr from_ulps(Expr ulps, int fraction_bits, const Bounds& bounds);

/// The shape to which all the operands broadcast.
Shape common_shape(const Node& node);
/// `upstream` times the whole numbers `mask`, as the gradient for one operand of `result`.
Tensor masked_gradient(const Tensor& result, const Tensor& upstream, const Tensor& mask,
                       std::size_t operand);
/// The same for the operand of `result`, which is a ReLU.
Tensor rectified_gradient(const Tensor& result, const Tensor& upstream);

/// Examples for element-by-element ops of one, two and three operands.
std::vector<OpExample> single_examples(std::int64_t a, std::int64_t b, std::int64_t c);
std::vector<OpExample> pair_examples(std::int64_t a, std::int64_t b, std::int64_t c);
std::vector<OpExample> triple_examples(std::int64_t a, std::int64_t b, std::int64_t c);

}  // namespace mpc
