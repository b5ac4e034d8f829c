#pragma once

#include <cstddef>
#include <string_view>

#include "mpc/graph/intervals.h"
#include "mpc/graph/node.h"

// The rules that give an op's result its type.
namespace mpc {

/// A secret real has from 1 to this many.
inline constexpr int most_fraction_bits = 40;
/// Throws InputError unless a secret real may have that many.
void require_fraction_bits(std::int64_t bits);

/// Those of a secret real result if no operand is a secret real.
int bits_without_reals(const Node& node);

/// Secret if any operand is; of the widest kind among them and `least`; with the most fraction bits
/// of the secret real operands.
Type result_type(const Node& node, Shape shape, Bounds bounds, Kind least = Kind::integer);

/// Where the elements of one operand lie.
inline Bounds operand_bounds(const Node& node, std::size_t index) {
  return held_bounds(node.operand(index));
}

/// Throws InputError, naming the layer and its argument, if `x` is public.
void require_secret(const Tensor& x, std::string_view layer, std::string_view argument);
/// The same if it is public or holds bits.
void require_secret_number(const Tensor& x, std::string_view layer, std::string_view argument);

}  // namespace mpc
