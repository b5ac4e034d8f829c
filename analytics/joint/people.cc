#include "analytics/joint/people.h"

#include <algorithm>

#include "tercet/compare.h"
#include "tercet/relational.h"

namespace mpc::analytics {
namespace {

Tensor repeated_bit(bool bit, std::int64_t count) {
  return broadcast_to(to_bit(constant(bit ? 1 : 0)), {count});
}

// Each person's values once, in ascending order.
MaskedRows sorted_once(const Tensor& values, const std::optional<Tensor>& keys) {
  if (!keys) return {sort(values), repeated_bit(true, values.shape()[0])};
  const Groups pairs({values, *keys});
  return {pairs.first(values), pairs.present()};
}

}  // namespace

Tensor as_key_words(const Tensor& kept) {
  return clip(kept, 0, static_cast<std::int64_t>(text_key_bounds().high()));
}

People::People(const std::optional<Tensor>& keys, std::int64_t least) : least_(least) {
  if (keys) keys_ = as_key_words(*keys);
}

Tensor People::count(const Tensor& bits) const {
  return sum(keys_ ? sorted_once(to_integer(bits), keys_).rows : to_integer(bits));
}

Tensor People::count_in(const std::vector<std::int64_t>& rows) const {
  if (!keys_) return constant(std::ssize(rows));
  return sum(to_integer(Groups({take(*keys_, constant(rows))}).present()));
}

Tensor People::most_rows(const Tensor& bits) const {
  return keys_ ? max(Groups({*keys_}).sum(to_integer(bits))) : constant(1);
}

// Among sorted values, one is common just if it is still there `least - 1` rows after its first.
Occurrence People::occurrence(const Tensor& values, std::int64_t most) const {
  const MaskedRows once = sorted_once(values, keys_);
  const Tensor& sorted = once.rows;
  const Tensor& present = once.present;
  const std::int64_t rows = values.shape()[0];
  const auto recurs_after = [&](std::int64_t gap) {
    if (gap >= rows) return repeated_bit(false, rows);
    const Tensor same = slice(sorted, {.stop = rows - gap}) == slice(sorted, {.start = gap});
    return concat({same & slice(present, {.start = gap}), repeated_bit(false, gap)});
  };
  const Tensor starts =
      present & !concat({repeated_bit(false, 1), slice(recurs_after(1), {.stop = rows - 1})});
  const MaskedRows common = filter(sorted, starts & recurs_after(least_ - 1));
  const SliceOptions first{.stop = std::min(most, rows)};
  return {.common = slice(common.rows, first),
          .present = slice(common.present, first),
          .different = sum(to_integer(starts))};
}

}  // namespace mpc::analytics
