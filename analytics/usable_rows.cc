#include "analytics/usable_rows.h"

#include <fmt/format.h>

#include "analytics/phrases.h"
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

RowCounts keep_usable(Ledger& ledger, const Matching& matching, std::vector<Tensor>& tables) {
  Tensor usable = usable_rows(ledger.session(), matching);
  RowCounts counts{.usable = matching.rows(), .distinct = matching.rows()};
  if (!usable.type().secret) return counts;

  const auto open_count = [&](const std::string& output, const Tensor& bits) {
    const Program count = Program("count").reveal(output, sum(to_integer(bits)), to_everyone());
    return ledger.run(count).at(output).integers().at(0);
  };
  if (const std::optional<Tensor> matched = matching.matched()) {
    tables.insert(tables.end(), {usable, *matched});
    tables = ledger.keep_all("join", tables);
    counts.matched = open_count(matches_output, tables.back());
    usable = tables[tables.size() - 2];
    tables.erase(tables.end() - 2, tables.end());
  }
  if (counts.matched == 0) {
    throw InputError(fmt::format(
        "no key in '{}' is in every file; keys are compared as text, so case and leading zeros "
        "matter",
        matching.layout().key.value()));
  }
  counts.usable = open_count(usable_output, usable);
  counts.distinct =
      matching.repeats()
          ? open_count(distinct_output, usable & (matching.firsts(ledger.session()) > 0))
          : counts.usable;
  counts.dropped = counts.matched.value_or(matching.rows()) - counts.usable;
  if (counts.usable == 0) {
    throw InputError("every row misses a value; leave the emptiest columns out of --columns");
  }
  if (counts.usable == matching.rows()) return counts;

  const std::vector usable_first{descending(reshape(usable, {-1}))};
  for (Tensor& table : tables) table = slice(sort_by(table, usable_first), {.stop = counts.usable});
  tables = ledger.keep_all("usable rows", tables);
  return counts;
}

}  // namespace mpc::analytics
