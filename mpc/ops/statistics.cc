#include "tercet/statistics.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <string_view>

#include "mpc/ops/typing.h"
#include "tercet/compare.h"
#include "tercet/error.h"
#include "tercet/sorting.h"

namespace mpc {
namespace {

void require_sample(const Tensor& x, std::string_view function) {
  require_secret_number(x, function, "x");
  if (x.shape().rank() == 1) return;
  throw ShapeError(fmt::format("{}: x is {}, but must be a vector: slice or reshape it", function,
                               to_string(x.shape())));
}

Tensor interpolated(std::string_view function, const Tensor& x, double q, const std::string& name) {
  require_sample(x, function);
  if (x.shape().size() == 0) throw ShapeError(fmt::format("{}: x has no elements", function));
  const Tensor sorted = sort(x);
  const auto at = [&](double position) {
    const auto row = static_cast<std::int64_t>(position);
    return slice(sorted, {.start = row, .stop = row + 1});
  };
  const double position = q * static_cast<double>(x.shape().size() - 1);
  const double whole = std::floor(position);
  const Tensor low = at(whole);
  return reshape(low + scale(at(std::ceil(position)) - low, position - whole), {}, {name});
}

}  // namespace

Tensor quantile(const Tensor& x, double q, const NameOptions& options) {
  if (std::isnan(q) || q < 0 || q > 1) {
    throw InputError(fmt::format("quantile: q is {}, but must be from 0 to 1", q));
  }
  return interpolated("quantile", x, q, options.name);
}

Tensor median(const Tensor& x, const NameOptions& options) {
  return interpolated("median", x, 0.5, options.name);
}

Tensor histogram(const Tensor& x, const std::vector<double>& edges, const NameOptions& options) {
  require_sample(x, "histogram");
  if (edges.size() < 2 || !std::ranges::all_of(edges, [](double e) { return std::isfinite(e); }) ||
      std::ranges::adjacent_find(edges, std::greater_equal()) != edges.end()) {
    throw InputError("histogram: 'edges' must be two or more finite numbers, each above the last");
  }
  // One number, unlike a vector, may lie beyond all that x can hold.
  std::vector<Tensor> counts;
  counts.reserve(edges.size());
  for (const double edge : edges) {
    counts.push_back(
        sum(to_integer(edge == edges.back() ? x <= edge : x < edge), {.keepdims = true}));
  }
  const Tensor below = concat(counts);
  return elementwise_sub(slice(below, {.start = 1}), slice(below, {.stop = -1}), options);
}

}  // namespace mpc
