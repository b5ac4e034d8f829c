#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <vector>

#include "mpc/core/encoding.h"
#include "mpc/core/precise.h"
#include "mpc/ops/precise/decisions.h"
#include "mpc/ops/random/sample.h"
#include "mpc/ops/relational/dropped_rows.h"
#include "mpc/ops/relational/unsorting.h"
#include "tercet/compare.h"
#include "tercet/error.h"
#include "tercet/statistics.h"

namespace mpc {
namespace {

// Up to so many, comparing each element with each edge costs less than a sort.
constexpr std::size_t most_compared_edges = 12;
// Clipping costs about as much as eight bits of a key.
constexpr double least_narrowing = 256;

// For integers, the least that is not below each of these.
Tensor limits_for(const Type& type, std::span<const double> numbers) {
  if (type.kind == Kind::real) return constant(std::vector(numbers.begin(), numbers.end()));
  Ints whole;
  for (const double number : numbers) whole.push_back(static_cast<std::int64_t>(std::ceil(number)));
  return constant(whole);
}

// What a comparison takes off each edge. It is a hair less, so that in the clear the edge stays the
// double that it is.
Tensor margins_of(std::span<const double> edges) {
  std::vector<double> margins;
  for (const double edge : edges) margins.push_back(std::nextafter(half_gap_above(-edge), 0.0));
  return constant(margins);
}

// How many elements are below each edge. The edges are sorted along with the elements, and come
// first among equals, so an edge's place counts those elements and the earlier edges. Clipping the
// elements changes no count, and makes the keys narrow.
Tensor counts_by_sorting(const Tensor& x, std::span<const double> edges) {
  const Type& type = x.type();
  const double below_all = edges.front() - 1 - std::abs(edges.front()) * 0x1p-40;
  const Tensor high = limits_for(type, edges.last(1));
  Tensor elements = all_places(x);
  if (type.bounds.high() - type.bounds.low() > least_narrowing * (edges.back() - below_all))
    elements = clip(elements, limits_for(type, {&below_all, 1}), high);
  if (const std::optional<Tensor> kept = kept_rows(x)) elements = where(*kept, elements, high);
  Tensor keys = concat({limits_for(type, edges), elements});
  if (is_precise(type.fraction_bits))
    keys = keys - concat({margins_of(edges), broadcast_to(constant(0.0), x.shape())});
  const Tensor numbers = cumsum(broadcast_to(constant(1), keys.shape()));
  const SliceOptions of_edges{.stop = std::ssize(edges)};
  return slice(unsorted(numbers, {keys}), of_edges) - slice(numbers, of_edges);
}

}  // namespace

Tensor histogram(const Tensor& x, const std::vector<double>& edges, const NameOptions& options) {
  require_secret_vector(x, "histogram");
  if (edges.size() < 2 || !std::ranges::all_of(edges, [](double e) { return std::isfinite(e); }) ||
      std::ranges::adjacent_find(edges, std::greater_equal()) != edges.end()) {
    throw InputError("histogram: 'edges' must be two or more finite numbers, each above the last");
  }
  // One number, unlike a vector, may lie beyond all that x can hold. So those edges are compared,
  // and so is the last, which closes its bin.
  const double limit = representable(x.type().fraction_bits).high() / 4;
  const auto last = edges.end() - 1;
  const std::span sortable(std::lower_bound(edges.begin(), last, -limit),
                           std::upper_bound(edges.begin(), last, limit));
  std::vector<Tensor> counts;
  for (std::size_t i = 0; i < edges.size(); i += counts.back().shape().size()) {
    if (sortable.size() > most_compared_edges && &edges[i] == sortable.data()) {
      counts.push_back(counts_by_sorting(x, sortable));
    } else {
      const Tensor is_below = i + 1 == edges.size() ? x <= edges[i] : x < edges[i];
      counts.push_back(sum(to_integer(is_below), {.keepdims = true}));
    }
  }
  const Tensor below = concat(counts);
  return elementwise_sub(slice(below, {.start = 1}), slice(below, {.stop = -1}), options);
}

}  // namespace mpc
