#include "federated/stages/aggregate.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "federated/privacy/noise.h"
#include "mpc/core/encoding.h"
#include "tercet/compare.h"
#include "tercet/error.h"

namespace mpc::federated {
namespace {

// Twice as many must fit a word when a total is decoded.
constexpr int most_aggregate_bits = 30;
// The fraction of an ulp that a precise real sends. The total of the most contributors has room.
constexpr int rest_bits = 28;
constexpr std::int64_t largest_rest = std::int64_t{1} << rest_bits;

std::int64_t whole(double value) { return static_cast<std::int64_t>(value); }

double norm_in_words(const Aggregate& aggregate) {
  return std::ldexp(aggregate.clip_norm, aggregate.bits());
}

// A norm of sqrt(3) must admit three ones, although its square is a little less than 3.
double most_squares(const Aggregate& aggregate) {
  return std::floor(norm_in_words(aggregate) * norm_in_words(aggregate) * (1 + 0x1p-50));
}

template <class T>
long double squares_of(std::span<const T> values) {
  long double total = 0;
  for (const T value : values) total += static_cast<long double>(value) * value;
  return total;
}

// Rounds towards zero, and then away from it, the nearest first, while the norm allows. Otherwise a
// vector of ones would become zeros.
void clip_integers(std::span<const long double> scaled, long double most,
                   std::span<long double> rounded) {
  std::vector<std::size_t> order(scaled.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t i) { return std::abs(scaled[i] - rounded[i]); });
  long double squares = squares_of<long double>(rounded);
  for (const std::size_t i : order) {
    const long double more = 2 * std::abs(rounded[i]) + 1;
    if (scaled[i] == rounded[i] || squares + more > most) continue;
    squares += more;
    rounded[i] += scaled[i] < 0 ? -1 : 1;
  }
}

// How many of each row's words are negative, at the full width of the ring.
Tensor negatives(const Tensor& words) { return sum(to_integer(words < 0), {.axes = {1}}); }

}  // namespace

Bounds Aggregate::words() const {
  return {std::floor(std::ldexp(type.bounds.low(), bits())),
          std::ceil(std::ldexp(type.bounds.high(), bits()))};
}

void Aggregate::require_sound() const {
  const bool real = type.kind == Kind::real;
  if (!type.bounds.known() || !type.secret || type.wraps || type.kind == Kind::bit || size() == 0) {
    throw InputError(
        "the parties must know what one contribution may be: give .bounds or .clip_norm, and at "
        "least one element");
  }
  if (real ? bits() < 1 || bits() > most_aggregate_bits : bits() != 0) {
    throw InputError(fmt::format("a total has at most {} fraction bits: drop some with to_real",
                                 most_aggregate_bits));
  }
  if (words().magnitude() > 0x1p60) {
    throw LimitError("its bounds are past 2^60 ulps: narrow them, or use fewer fraction bits");
  }
  if (one_hot && (real || type.shape.rank() == 0 || type.bounds != Bounds(0, 1) || clip_norm != 0))
    throw InputError("a one-hot value has an axis, integers from 0 to 1, and no .clip_norm");
  if (clip_norm == 0) return;
  if (!(norm_in_words(*this) >= 1) || type.bounds.low() > 0 || type.bounds.high() < 0)
    throw InputError(".clip_norm must be at least one ulp, and the bounds must include 0");
  const double largest = words().magnitude();
  if (std::max(static_cast<double>(type.shape.size()) * largest * largest, most_squares(*this)) >
      0x1p62) {
    throw LimitError(
        "its squared norm could pass 2^62 ulps: narrow .bounds or .clip_norm, or use fewer "
        "fraction bits");
  }
}

void Aggregate::encode(const Array& values, std::span<std::int64_t> into) const {
  const auto refuse = [&](const std::string& cause) {
    throw InputError(fmt::format("the contribution to {} {}", name, cause));
  };
  std::vector<long double> exact;
  if (values.kind() == Kind::real) {
    exact.assign(values.reals().begin(), values.reals().end());
  } else {
    exact.assign(values.integers().begin(), values.integers().end());
  }
  std::vector<long double> rounded;
  for (long double& value : exact) {
    if (!std::isfinite(value)) refuse("is not finite; check the data and the computation");
    value = std::ldexp(value, bits());
    rounded.push_back(std::round(value));
  }
  // The words of a precise real are rounded towards zero below, so its own norm may be the limit.
  const long double norm = norm_in_words(*this);
  const long double most = is_precise() ? norm * norm : most_squares(*this);
  const long double squares = squares_of<long double>(exact);
  if (clip_norm > 0 && (squares_of<long double>(rounded) > most_squares(*this) ||
                        (is_precise() && squares > most))) {
    const long double factor = std::min(1.0L, std::sqrt(most / squares));
    for (std::size_t i = 0; i < exact.size(); ++i) {
      exact[i] *= factor * (1 - 0x1p-40L * (type.kind == Kind::real));
      rounded[i] = std::trunc(exact[i]);
    }
    if (type.kind != Kind::real) clip_integers(exact, most_squares(*this), rounded);
  }
  const Bounds range = words();
  for (std::size_t i = 0; i < rounded.size(); ++i) {
    const long double word = std::clamp<long double>(rounded[i], range.low(), range.high());
    if (one_hot && word != rounded[i]) refuse("is not one-hot");
    into[i] = static_cast<std::int64_t>(word);
    if (!is_precise()) continue;
    const long double value = std::clamp<long double>(
        exact[i], std::ldexp(type.bounds.low(), bits()), std::ldexp(type.bounds.high(), bits()));
    into[rounded.size() + i] = std::llround(std::ldexp(value - word, rest_bits));
  }
  for (std::int64_t row = 0; one_hot && row < size(); row += type.shape[-1]) {
    if (std::ranges::count(into.subspan(row, type.shape[-1]), 1) != 1) refuse("is not one-hot");
  }
}

// x - low and high - x are both below 2^63 only if x is between the two, whatever word it is. The
// later checks can wrap only for a row that has failed that one.
Tensor Aggregate::faults(const Tensor& rows, bool may_be_neutral) const {
  const std::int64_t elements = type.shape.size();
  const Tensor x = wrapping(is_precise() ? slice(rows, {.axis = 1, .stop = elements}) : rows);
  Tensor count = negatives(x - whole(words().low())) + negatives(whole(words().high()) - x);
  if (is_precise()) {
    const Tensor rests = wrapping(slice(rows, {.axis = 1, .start = elements}));
    count = count + negatives(rests + largest_rest) + negatives(largest_rest - rests);
  }
  if (one_hot) {
    const Tensor ones = sum(reshape(x, {rows.shape()[0], -1, type.shape[-1]}), {.axes = {2}});
    if (!may_be_neutral) count = count + negatives(ones - 1);
    count = count + negatives(1 - ones);
  }
  if (clip_norm > 0) {
    const Tensor squares = sum(x * x, {.axes = {1}, .keepdims = true});
    count = count + negatives(whole(most_squares(*this)) - squares);
  }
  return count;
}

// The planner knows nothing of words that wrap. A division tells it their size, and `clip`, which
// changes nothing, their bounds; neither needs a check.
Tensor Aggregate::decode(const Tensor& total, const Bounds& within,
                         std::int64_t contributors) const {
  const auto as_integers = [&](const Tensor& words, std::int64_t low, std::int64_t high) {
    return clip(floor_divide(reshape(words, type.shape.extents()) * 8, 8), low, high);
  };
  if (type.kind != Kind::real) return as_integers(total, whole(within.low()), whole(within.high()));
  if (is_precise()) {
    const std::int64_t elements = type.shape.size();
    const std::int64_t most = contributors * largest_rest;
    const Tensor ulps =
        as_integers(slice(total, {.stop = elements}), whole(within.low()), whole(within.high()));
    const Tensor rests = as_integers(slice(total, {.start = elements}), -most, most);
    return scale(to_real(ulps, {precise}), std::ldexp(1.0, -bits())) +
           scale(to_real(rests, {precise}), std::ldexp(1.0, -bits() - rest_bits));
  }
  const Tensor x = reshape(total, type.shape.extents());
  const int bits = type.fraction_bits;
  const std::int64_t one = std::int64_t{1} << bits;
  const Tensor units =
      clip(floor_divide(x * 8, 8 * one), whole(std::floor(std::ldexp(within.low(), -bits))),
           whole(std::floor(std::ldexp(within.high(), -bits))));
  return to_real(units, {.fraction_bits = bits}) +
         scale(to_real(remainder(x, one), {.fraction_bits = bits}), std::ldexp(1.0, -bits));
}

// Two valid contributions are at most D apart. Two parties' noise has variance 2 s^2, and costs
// D^2 / (4 s^2). From a scale of 4, that their sum is not quite a discrete Gaussian adds under
// 1e-60.
std::int64_t Aggregate::noise_scale(double rho) const {
  const Bounds range = words();
  const double span = range.high() - range.low();
  double squared = static_cast<double>(size()) * span * span;
  if (one_hot)
    squared =
        std::min(squared, 2 * static_cast<double>(size()) / static_cast<double>(type.shape[-1]));
  const bool one_sign = range.low() >= 0 || range.high() <= 0;
  if (clip_norm > 0) squared = std::min(squared, (one_sign ? 2 : 4) * most_squares(*this));
  const double scale = std::ceil(std::sqrt(squared / (4 * rho)) * (1 + 0x1p-30));
  if (scale > static_cast<double>(largest_noise_scale)) {
    throw LimitError(fmt::format(
        "the noise for {} would be past 2^48 ulps: narrow its bounds, or raise epsilon", name));
  }
  return std::max<std::int64_t>(whole(scale), 4);
}

}  // namespace mpc::federated
