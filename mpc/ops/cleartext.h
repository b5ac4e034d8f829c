#pragma once

#include <span>
#include <vector>

#include "mpc/core/buffer.h"
#include "mpc/core/kernels/stacked_product.h"
#include "mpc/core/word.h"
#include "mpc/graph/node.h"

namespace mpc {

/// The elements as doubles, or as 128-bit integers, in which no 64-bit product wraps.
Buffer<double> real_buffer(const Array& values);
Buffer<u128> integer_buffer(const Array& values);

/// The result of `node`. Throws RangeError naming it if an element is beyond its kind.
Array to_array(const Node& node, const Buffer<double>& values);
Array to_array(const Node& node, const Buffer<u128>& values);

/// The reference of a matrix product, by plain loops.
Array product_in_the_clear(const Node& node, const Array& x, const Array& y,
                           const MatmulStack& stack);

/// Computes a reference once for both kinds: `kernel` takes the operands as a vector of buffers of
/// the result's kind, and returns a buffer.
template <class Kernel>
Array in_the_clear(const Node& node, std::span<const Array> operands, Kernel kernel) {
  const auto run = [&](auto convert) {
    std::vector<decltype(convert(operands[0]))> buffers;
    for (const Array& operand : operands) buffers.push_back(convert(operand));
    return to_array(node, kernel(buffers));
  };
  return node.type.kind == Kind::real ? run(real_buffer) : run(integer_buffer);
}

}  // namespace mpc
