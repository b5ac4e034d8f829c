#include "tercet/statistics.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <string_view>

#include "mpc/ops/random/sample.h"
#include "mpc/ops/relational/dropped_rows.h"
#include "mpc/ops/typing.h"
#include "tercet/compare.h"
#include "tercet/error.h"
#include "tercet/math.h"
#include "tercet/sorting.h"

namespace mpc {
namespace {

void require_sample(const Tensor& x, std::string_view function) {
  require_secret_number(x, function, "x");
  if (x.shape().rank() == 1) return;
  throw ShapeError(fmt::format("{}: x is {}, but must be a vector: slice or reshape it", function,
                               to_string(x.shape())));
}

// Skipped values sort last. The position is worked out in the clear for every possible count, and
// the secret count picks one.
Tensor interpolated_where(std::string_view function, const Tensor& x, double q,
                          const MaskedOptions& options) {
  require_sample(x, function);
  const Sample sample(function, x, {.where = options.where});
  const Tensor sorted = sort(sample.skipped_as_highest());
  const Tensor rows = cumsum(broadcast_to(constant(1), x.shape())) - 1;
  const Tensor positions = scale(rows, q);
  const Tensor is_last = rows == sample.count() - 1;
  const auto at = [&](const Tensor& whole) {
    return sum(where(rows == sum(where(is_last, to_integer(whole), 0)), sorted, 0));
  };
  const Tensor low = at(floor(positions));
  const Tensor gap = where(is_last, at(ceil(positions)) - low, 0);
  return add(low, sum(gap * (positions - floor(positions))), {options.name});
}

Tensor interpolated(std::string_view function, const Tensor& x, double q, const std::string& name) {
  require_sample(x, function);
  if (x.shape().size() == 0) throw ShapeError(fmt::format("{}: x has no elements", function));
  if (const std::optional<Tensor> kept = kept_rows(x))
    return interpolated_where(function, all_places(x), q, {*kept, name});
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

// `mean_of`, for a mean that may be a loss. Its gradient is 1 / count, which fixed point would
// round away. So it is taken as a secret factor of at least 1 and a public one, which autograd
// keeps exact.
Tensor mean_among(const Tensor& total, const Tensor& count, std::int64_t places) {
  constexpr int spare_bits = 8;
  const int bits = total.type().fraction_bits;
  if (total.type().kind != Kind::real || bits > 24) return mean_of(total, count);
  const Tensor whole = to_integer(total / count);
  const Tensor weight = divide(places, to_real(count, {.fraction_bits = bits + spare_bits}));
  const Tensor rest = (total - whole * count) * weight / static_cast<double>(places);
  return whole + to_real(rest, {.fraction_bits = bits});
}

void require_fraction(double q) {
  if (std::isnan(q) || q < 0 || q > 1) {
    throw InputError(fmt::format("quantile: q is {}, but must be from 0 to 1", q));
  }
}

}  // namespace

Tensor count(const Tensor& mask, const ReduceOptions& options) {
  require_mask(mask, "count", "mask");
  return sum(to_integer(mask), options);
}

Tensor mean(const Tensor& x, const MaskedReduceOptions& options) {
  const Sample sample("mean", x, {.axes = options.axes, .where = options.where});
  const Tensor n = sample.count();
  const Tensor total = sample.total(sample.skipped_as(sample.values(), 0));
  return sample.result(mean_among(total, n, sample.length()), options.keepdims, options.name);
}

Tensor min(const Tensor& x, const MaskedReduceOptions& options) {
  const Sample sample("min", x, {.axes = options.axes, .where = options.where});
  return sample.result(sample.least(), options.keepdims, options.name);
}

Tensor max(const Tensor& x, const MaskedReduceOptions& options) {
  const Sample sample("max", x, {.axes = options.axes, .where = options.where});
  return sample.result(sample.greatest(), options.keepdims, options.name);
}

Tensor quantile(const Tensor& x, double q, const MaskedOptions& options) {
  require_fraction(q);
  return interpolated_where("quantile", x, q, options);
}

Tensor median(const Tensor& x, const MaskedOptions& options) {
  return interpolated_where("median", x, 0.5, options);
}

Tensor quantile(const Tensor& x, double q, const NameOptions& options) {
  require_fraction(q);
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
