#pragma once

#include <span>
#include <string_view>

#include "mpc/graph/intervals.h"
#include "mpc/graph/op_def.h"
#include "mpc/ops/cleartext.h"

// The types and references of the real functions.
namespace mpc {

/// The error that every real function promises.
inline constexpr double real_error_ulps = 3;
inline constexpr double real_error_relative = 1e-6;
/// The most fraction bits that a series or a logarithm gets right.
inline constexpr int most_fitted_bits = 20;

/// A real of the operands' common shape. `values` may come from libm, whose last bit differs
/// between hosts, so it is widened by the relative error and by `slack` and then rounded outwards
/// to 24 bits.
Type real_type(const Node& node, const Bounds& values, double slack = 0);
/// The same with at most `most_fitted_bits`, and inside `limits`.
Type fitted_type(const Node& node, const Bounds& values, double slack, const Bounds& limits = {});

/// Where x^exponent lies, for those x of an operand that are in the domain.
Bounds power_bounds(const Type& x, double exponent);

/// Throws InputError if the operand is public: its reference would differ between hosts.
void require_secret_operand(const Node& node);
/// Throws RangeError, naming the node, unless an argument in the clear is in its domain.
void require_in_domain(bool inside, const Node& node, std::string_view complaint);

/// The reference of a function of one element.
template <class Function>
Array real_map(const Node& node, std::span<const Array> operands, Function function) {
  return to_array(node, map(function, real_buffer(operands[0])));
}

}  // namespace mpc
