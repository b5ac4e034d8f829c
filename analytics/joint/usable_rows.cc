#include "analytics/joint/usable_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analytics/disclosures.h"
#include "analytics/joint/people.h"
#include "tercet/compare.h"
#include "tercet/error.h"
#include "tercet/sorting.h"

namespace mpc::analytics {

Tensor usable_rows(Session& session, const Matching& matching) {
  const Layout& layout = matching.layout();
  const Tensor flags = matching.combine([&](const Part& part) {
    const Shape shape{part.table.rows, 1};
    if (part.table.uploaded || part.table.columns.empty()) return broadcast_to(constant(1), shape);
    return feed_part(session, part, "complete", shape, {.bounds = {0, 1}, .kind = Kind::integer},
                     columns_in(layout, part, ColumnForm::complete));
  });
  const Tensor complete = flags.type().secret
                              ? sum(flags, {.axes = {1}, .keepdims = true}) == flags.shape()[1]
                              : to_bit(slice(flags, {.axis = 1, .stop = 1}));
  const std::optional<Tensor> matched = matching.matched();
  return matched ? complete & *matched : complete;
}

void require_floor(DisclosureLog& disclosure_log, const Floor& floor, const Tensor& usable,
                   const std::optional<Tensor>& keys) {
  if (floor.people == 0) return;
  const std::int64_t least = std::min(floor.people, usable.shape()[0] + 1);
  const People people(keys, least);
  const Tensor bits = reshape(usable, {-1});
  Tensor enough = people.count(bits) >= least;
  const bool splits = floor.holdout > 0 && least > 1;
  if (splits) {
    // Each part must have more rows than too few people could fill. The fraction is rounded
    // against each part in turn, so neither is larger here than `held_out_count` makes it.
    constexpr std::int64_t unit = std::int64_t{1} << 40;
    const double fraction = floor.holdout * static_cast<double>(unit);
    const Tensor rows = sum(to_integer(usable));
    const auto held = [&](double units) {
      return floor_divide(rows * static_cast<std::int64_t>(units) + unit / 2, unit);
    };
    const Tensor fewest = minimum(held(std::floor(fraction)), rows - held(std::ceil(fraction)));
    enough = fewest > people.most_rows(bits) * (least - 1);
  }
  const Program check = Program("floor").reveal(floor_output, enough, to_everyone());
  if (disclosure_log.run(check).at(floor_output).item() != 0) return;
  throw PolicyError(fmt::format(
      "a standing rule asks for {} people whose rows match and miss no value{}, and the data has "
      "too few; use more rows, or ask the operators for a lower one",
      floor.people, splits ? ", on each side of --holdout" : ""));
}

RowCounts keep_usable(DisclosureLog& disclosure_log, const Matching& matching,
                      std::vector<Tensor>& tables, const Floor& floor) {
  Tensor usable = usable_rows(disclosure_log.session(), matching);
  std::optional<Tensor> matched = matching.matched();
  if (matched) {
    tables.insert(tables.end(), {usable, *matched});
    tables = disclosure_log.keep_all("join", tables);
    matched = tables.back();
    usable = tables[tables.size() - 2];
    tables.erase(tables.end() - 2, tables.end());
  }
  if (floor.people > 0) {
    // Of uploads the bits are public, and counting takes shares.
    require_floor(disclosure_log, floor,
                  usable.type().secret ? usable : disclosure_log.keep("usable", usable),
                  matching.people(disclosure_log.session()));
  }
  RowCounts counts{.usable = matching.rows()};
  if (!usable.type().secret) return counts;

  const auto open_count = [&](const std::string& output, const Tensor& bits) {
    const Program count = Program("count").reveal(output, sum(to_integer(bits)), to_everyone());
    return disclosure_log.run(count).at(output).integers().at(0);
  };
  if (matched) counts.matched = open_count(matches_output, *matched);
  if (counts.matched == 0) {
    throw InputError(fmt::format(
        "no key in '{}' is in every file; keys are compared as text, so case and leading zeros "
        "matter",
        matching.layout().key.value()));
  }
  counts.usable = open_count(usable_output, usable);
  counts.dropped = counts.matched.value_or(matching.rows()) - counts.usable;
  if (counts.usable == 0) {
    throw InputError("every row misses a value; leave the emptiest columns out of --columns");
  }
  keep_first(disclosure_log, tables, usable, counts.usable);
  return counts;
}

void keep_first(DisclosureLog& disclosure_log, std::vector<Tensor>& tables, const Tensor& bits,
                std::int64_t count) {
  if (count == bits.shape()[0]) return;
  const std::vector set_first{descending(reshape(bits, {-1}))};
  for (Tensor& table : tables) table = slice(sort_by(table, set_first), {.stop = count});
  tables = disclosure_log.keep_all("usable rows", tables);
}

}  // namespace mpc::analytics
