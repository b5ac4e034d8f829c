#include "analytics/joint/people.h"

#include <algorithm>
#include <optional>
#include <span>

#include "mpc/core/text_key.h"
#include "mpc/ops/builtin.h"
#include "tables/plan/plan.h"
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

// Among sorted values, one is common just if it is still there `least - 1` rows after its first.
Occurrence occurrence_of(const Tensor& values, const std::optional<Tensor>& keys,
                         std::int64_t least, std::int64_t most) {
  const MaskedRows once = sorted_once(values, keys);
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
  const MaskedRows common = filter(sorted, starts & recurs_after(least - 1));
  const SliceOptions first{.stop = std::min(most, rows)};
  return {.common = slice(common.rows, first),
          .present = slice(common.present, first),
          .different = sum(to_integer(starts))};
}

}  // namespace

Tensor as_key_words(const Tensor& kept) {
  return clip(kept, 0, static_cast<std::int64_t>(text_key_bounds().high()));
}

std::vector<Tensor> keys_of_people(const Table& table) {
  std::vector<Tensor> keys = table.rows()->relation->people;
  for (Tensor& words : keys) {
    const Bounds& bounds = words.type().bounds;
    if (bounds.low() < 0 || bounds.high() > text_key_bounds().high())
      words = remainder(words, std::int64_t{1} << text_key_bits);
  }
  return keys;
}

People::People(const std::vector<Tensor>& keys, std::int64_t least) : least_(least) {
  std::ranges::transform(keys, std::back_inserter(keys_), as_key_words);
}

Tensor People::count(const Tensor& bits) const {
  if (one_row_each()) return sum(to_integer(bits));
  return fewest(keys_,
                [&](const Tensor& keys) { return sum(sorted_once(to_integer(bits), keys).rows); });
}

Tensor People::count_in(const std::vector<std::int64_t>& rows) const {
  if (one_row_each()) return constant(std::ssize(rows));
  return fewest(keys_, [&](const Tensor& keys) {
    return sum(to_integer(Groups({take(keys, constant(rows))}).present()));
  });
}

Tensor People::most_rows(const Tensor& bits) const {
  if (one_row_each()) return constant(1);
  return -fewest(keys_,
                 [&](const Tensor& keys) { return -max(Groups({keys}).sum(to_integer(bits))); });
}

Occurrence People::occurrence(const Tensor& values, std::int64_t most) const {
  if (one_row_each()) return occurrence_of(values, {}, least_, most);
  Occurrence found = occurrence_of(values, keys_[0], least_, most);
  for (const Tensor& keys : std::span(keys_).subspan(1)) {
    const Occurrence other = occurrence_of(values, keys, least_, most);
    const auto with_bit = [](const Occurrence& x) {
      return concat({reshape(x.common, {-1, 1}), reshape(to_integer(x.present), {-1, 1})},
                    {.axis = 1});
    };
    const MaskedRows both =
        filter(found.common,
               found.present & apply(ops::join_matches(), {with_bit(found), with_bit(other)}));
    found = {both.rows, both.present, found.different};
  }
  return found;
}

}  // namespace mpc::analytics
