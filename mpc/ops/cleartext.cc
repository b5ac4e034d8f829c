#include "mpc/ops/cleartext.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "mpc/core/encoding.h"
#include "tercet/error.h"

namespace mpc {
namespace {

template <class T>
void plain_product(const T* x, const T* y, T* __restrict product, MatmulExtents extents) {
  const auto [rows, inner, columns] = extents;
  std::fill_n(product, rows * columns, 0);
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t k = 0; k < inner; ++k) {
      for (std::size_t column = 0; column < columns; ++column) {
        product[row * columns + column] += x[row * inner + k] * y[k * columns + column];
      }
    }
  }
}

}  // namespace

Buffer<double> real_buffer(const Array& values) {
  const Buffer<double> buffer(values.size());
  if (values.kind() == Kind::real) {
    std::ranges::copy(values.reals(), buffer.begin());
  } else {
    std::ranges::copy(values.integers(), buffer.begin());
  }
  return buffer;
}

Buffer<u128> integer_buffer(const Array& values) { return encode<u128>(values, 0); }

Array to_array(const Node& node, const Buffer<double>& values) {
  if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) {
    throw RangeError(fmt::format("{}: a result is too large for a double", node.describe()));
  }
  return {node.type.shape, std::vector<double>(values.begin(), values.end())};
}

Array to_array(const Node& node, const Buffer<u128>& values) {
  std::vector<std::int64_t> narrow(values.begin(), values.end());
  if (!node.type.wraps && !std::ranges::equal(narrow, values, {}, [](std::int64_t x) {
        return static_cast<u128>(x);
      })) {
    throw RangeError(
        fmt::format("{}: a result is too large for a 64-bit integer", node.describe()));
  }
  return {node.type.shape, std::move(narrow)};
}

Array product_in_the_clear(const Node& node, const Array& x, const Array& y,
                           const MatmulStack& stack) {
  const std::array operands{x, y};
  return in_the_clear(node, operands, [&]<class T>(const std::vector<Buffer<T>>& factors) {
    return stacked_product<T>(factors[0], factors[1], stack, plain_product<T>);
  });
}

}  // namespace mpc
