#include "mpc/ops/cleartext.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "mpc/core/encoding.h"
#include "tercet/error.h"

namespace mpc {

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

}  // namespace mpc
