#pragma once

#include "mpc/ops/precise/rules.h"

// The real functions of precise reals. Each is right to a few ulps plus 2^-64 of its result, or
// 2^-55 for `sigmoid` and `tanh`. The error function has its own file.
namespace mpc {

/// |x|, which ops on one operand share.
Expr size_of(Expr x);

Lowered precise_exp(Lowering& plan, const Node& node, std::span<const Wire> operands);
Lowered precise_log(Lowering& plan, const Node& node, std::span<const Wire> operands);
/// `reciprocal`, `sqrt`, `rsqrt` and `pow`.
Lowered precise_power(Lowering& plan, const Node& node, std::span<const Wire> operands);
Lowered precise_quotient(Lowering& plan, const Node& node, std::span<const Wire> operands);
/// `sigmoid`, `tanh`, `softplus`, `erf` and `gelu`.
Lowered precise_curve(Lowering& plan, const Node& node, std::span<const Wire> operands);
/// `softmax`, `log_softmax` and `softmax_cross_entropy`.
Lowered precise_softmax(Lowering& plan, const Node& node, std::span<const Wire> operands);
Lowered precise_cross_entropy(Lowering& plan, const Node& node, std::span<const Wire> operands);

}  // namespace mpc
