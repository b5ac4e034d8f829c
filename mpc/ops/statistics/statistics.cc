#include "tercet/statistics.h"

#include <fmt/format.h>

#include <cmath>
#include <string_view>
#include <utility>

#include "mpc/ops/builtin.h"
#include "mpc/ops/random/sample.h"
#include "mpc/ops/relational/dropped_rows.h"
#include "mpc/ops/typing.h"
#include "tercet/compare.h"
#include "tercet/error.h"
#include "tercet/math.h"

namespace mpc {
namespace {

// The elements that a sort would put on either side of a position.
std::pair<Tensor, Tensor> neighbours_of(const Tensor& x, double position) {
  Ints ranks{static_cast<std::int64_t>(position)};
  if (static_cast<double>(ranks[0]) < position && ranks[0] + 1 < x.shape()[0])
    ranks.push_back(ranks[0] + 1);
  const Tensor both = apply(ops::order_statistics(), {x}, {{"ranks", ranks}});
  return {slice(both, {.stop = 1}), slice(both, {.start = -1})};
}

// The position is worked out in the clear for every possible count, and the secret count picks one.
// Just so many skipped values then sort first that its neighbours have the ranks that they would
// have without a mask. Those are public.
Tensor interpolated_where(std::string_view function, const Tensor& x, double q,
                          const MaskedOptions& options) {
  require_secret_vector(x, function);
  const Sample sample(function, x, {.where = options.where});
  const Tensor rows = cumsum(broadcast_to(constant(1), x.shape())) - 1;
  const Tensor counted = wrapping(to_integer(rows < sample.count()));
  const Tensor is_last = counted - concat({slice(counted, {.start = 1}), constant(Ints{0})});
  const auto picked = [&](const Tensor& whole) { return sum(is_last * to_integer(whole)); };
  const Tensor positions = scale(rows, q);
  const Tensor part = picked(scale(positions - floor(positions), 0x1p62));

  const double rank = std::floor(q * static_cast<double>(x.shape()[0] - 1));
  const auto [low, next] = neighbours_of(
      sample.skipped_as_ends(static_cast<std::int64_t>(rank) - picked(positions)), rank + 0.5);
  const Tensor gap = to_real(where(part > 0, next, low) - low, {precise});
  const Tensor step = gap * scale(to_real(part, {precise}), 0x1p-62);
  // A precise real converts to only half of the range of fixed point, so the step goes in two.
  const ToRealOptions as_x{bits_as_real(low)};
  const Tensor half = to_real(scale(step, 0.5), as_x);
  return reshape(low + half + to_real(step - to_real(half, {precise}), as_x), {}, {options.name});
}

Tensor interpolated(std::string_view function, const Tensor& x, double q, const std::string& name) {
  require_secret_vector(x, function);
  if (x.shape().size() == 0) throw ShapeError(fmt::format("{}: x has no elements", function));
  if (const std::optional<Tensor> kept = kept_rows(x))
    return interpolated_where(function, all_places(x), q, {*kept, name});
  const double position = q * static_cast<double>(x.shape().size() - 1);
  const auto [low, high] = neighbours_of(x, position);
  return reshape(low + scale(high - low, position - std::floor(position)), {}, {name});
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

}  // namespace mpc
