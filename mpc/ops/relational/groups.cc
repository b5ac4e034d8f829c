#include <fmt/format.h>

#include <optional>
#include <utility>

#include "mpc/core/axes.h"
#include "mpc/ops/random/sample.h"
#include "mpc/ops/relational/dropped_rows.h"
#include "mpc/ops/relational/unsorting.h"
#include "mpc/ops/typing.h"
#include "tercet/error.h"
#include "tercet/math.h"
#include "tercet/relational.h"

namespace mpc {
namespace {

// A vector with an element for each row of x, in a shape that broadcasts to x's.
Tensor beside_rows(const Tensor& vector, const Tensor& x) {
  Ints extents(x.shape().rank(), 1);
  extents.at(0) = vector.shape().size();
  return reshape(vector, extents);
}

Tensor one_set_bit() { return to_bit(constant(std::vector<std::int64_t>{1})); }

// Among sorted rows, a row starts a group just if one of its keys comes after the last row's.
Tensor group_starts(const std::vector<SortKey>& keys) {
  std::optional<Tensor> changes;
  for (const SortKey& key : keys) {
    if (key.values.type().kind == Kind::real && !key.values.type().secret) {
      throw InputError("Groups: a public key holds reals, which could round alike: give integers");
    }
    const Tensor sorted = sort_by(key.values, keys);
    const Tensor last = slice(sorted, {.stop = -1});
    const Tensor next = slice(sorted, {.start = 1});
    const Tensor moves = key.descending ? next < last : last < next;
    changes = changes ? *changes | moves : moves;
  }
  if (!changes) throw InputError("Groups: there is no key to group by");
  return slice(concat({one_set_bit(), *changes}), {.stop = keys[0].values.shape().size()});
}

}  // namespace

MaskedRows filter(const Tensor& x, const Tensor& keep) {
  if (keep.type().kind != Kind::bit) {
    throw InputError(fmt::format("filter: 'keep' is a {}, but must hold bits: compare it",
                                 to_string(keep.type())));
  }
  if (kept_rows(keep)) return filter(x, zero_if_dropped(keep));
  if (kept_rows(x)) return filter(all_places(x), keep & row_bits(x));
  const std::vector kept_first{descending(keep)};
  const Tensor rows = sort_by(x, kept_first);
  const Tensor present = sort_by(keep, kept_first);
  const Tensor mask = beside_rows(present, x);
  return {x.type().kind == Kind::bit ? mask & rows : where(mask, rows, 0), present};
}

Groups::Groups(std::vector<SortKey> keys)
    : keys_(std::move(keys)),
      starts_(group_starts(keys_)),
      ends_(slice(concat({starts_, one_set_bit()}), {.start = 1})) {}

Tensor Groups::present() const { return sort_by(starts_, {descending(starts_)}); }

Tensor Groups::count() const { return growth(cumsum(broadcast_to(constant(1), starts_.shape()))); }

Tensor Groups::first(const Tensor& x) const { return filter(sort_by(x, keys_), starts_).rows; }

Tensor Groups::sum(const Tensor& x) const {
  if (x.type().kind == Kind::real) require_secret(x, "Groups::sum", "x");
  return growth(cumsum(sort_by(x, keys_)));
}

Tensor Groups::mean(const Tensor& x) const {
  const Tensor totals = sum(x);
  return mean_of(totals, beside_rows(maximum(count(), 1), x));
}

Tensor Groups::min(const Tensor& x) const { return leading(x, x); }

Tensor Groups::max(const Tensor& x) const { return leading(x, descending(x)); }

// Each group's first row gets the step from the group before, so a running total carries x along.
Tensor Groups::spread(const Tensor& x) const {
  const Tensor zeros = broadcast_to(constant(0), with_extent(x.shape(), 0, 1));
  const Tensor steps =
      where(beside_rows(present(), x), x - slice(concat({zeros, x}), {.stop = -1}), 0);
  return unsorted(cumsum(unsorted(steps, {descending(starts_)})), keys_);
}

// A further key moves rows only within their groups.
Tensor Groups::leading(const Tensor& x, const SortKey& within) const {
  std::vector<SortKey> keys = keys_;
  keys.push_back(within);
  return filter(sort_by(x, keys), starts_).rows;
}

// By how much a running total over the sorted rows grows in each group.
Tensor Groups::growth(const Tensor& running) const {
  const std::vector ends_first{descending(ends_)};
  const Tensor after = sort_by(running, ends_first);
  const Tensor zeros = broadcast_to(constant(0), with_extent(after.shape(), 0, 1));
  const Tensor before = slice(concat({zeros, after}), {.stop = -1});
  const Tensor present = beside_rows(sort_by(ends_, ends_first), after);
  return where(present, after, 0) - where(present, before, 0);
}

}  // namespace mpc
