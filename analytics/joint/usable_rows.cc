#include "analytics/joint/usable_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analytics/disclosures.h"
#include "analytics/joint/people.h"
#include "analytics/joint/pooling.h"
#include "tables/plan/keys.h"
#include "tables/plan/pairwise.h"
#include "tercet/compare.h"
#include "tercet/error.h"
#include "tercet/sorting.h"

namespace mpc::analytics {

namespace {

// Each owner gives one flag for all of its columns.
Tensor complete_by_owners(const std::vector<tables::OwnersColumns>& all,
                          const Dictionaries& dictionaries) {
  std::vector<Tensor> blocks;
  blocks.reserve(all.size());
  for (const tables::OwnersColumns& columns : all) {
    blocks.push_back(columns.gather([&](const tables::OwnersTable& file, const auto& own) {
      const Shape shape{file.rows(), 1};
      if (file.info().uploaded) return broadcast_to(constant(1), shape);
      return file.share("complete", shape, {.bounds = {0, 1}, .kind = Kind::integer},
                        {.columns = own,
                         .form = ColumnForm::complete,
                         .dictionaries = dictionaries_of(columns, dictionaries)});
    }));
  }
  const Tensor flags = concat(blocks, {.axis = 1});
  return flags.type().secret ? sum(flags, {.axes = {1}}) == flags.shape()[1]
                             : to_bit(column_of(flags, 0));
}

}  // namespace

Tensor usable_rows(Session& session, const Table& table, const Dictionaries& dictionaries) {
  std::vector<tables::Mask> masks{table.rows()->kept};
  if (const auto owners = tables::owners_columns(session, table); !owners.empty()) {
    masks.emplace_back(complete_by_owners(owners, dictionaries));
  } else {
    for (const mpc::Column& column : table.all()) {
      masks.push_back(categories_in(dictionaries, column.name()).empty()
                          ? column.cells()->present()
                          : keys_of(column, tables::Spelling::as_written).present);
    }
  }
  return reshape(tables::bits_of(tables::pairwise(masks, tables::both), table.places()), {-1, 1});
}

void require_floor(DisclosureLog& disclosure_log, const Floor& floor, const Tensor& usable,
                   const std::vector<Tensor>& keys) {
  if (floor.people == 0) return;
  const std::int64_t least = std::min(floor.people, usable.shape()[0] + 1);
  const People people(keys, least);
  // Counting takes shares.
  const Tensor bits =
      reshape(usable.type().secret ? usable : disclosure_log.keep("usable", usable), {-1});
  Tensor enough = people.count(bits) >= least;
  const bool splits = floor.holdout > 0 && least > 1;
  if (splits) {
    // Each part must have more rows than too few people could fill. The fraction is rounded
    // against each part in turn, so neither is larger here than `held_out_count` makes it.
    constexpr std::int64_t unit = std::int64_t{1} << 40;
    const double fraction = floor.holdout * static_cast<double>(unit);
    const Tensor rows = sum(to_integer(bits));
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
      floor.people, splits ? ", on each side of `holdout`" : ""));
}

void keep_first(DisclosureLog& disclosure_log, std::vector<Tensor>& tables, const Tensor& bits,
                std::int64_t count) {
  if (count == bits.shape()[0]) return;
  const std::vector set_first{descending(reshape(bits, {-1}))};
  for (Tensor& table : tables) table = slice(sort_by(table, set_first), {.stop = count});
  tables = disclosure_log.keep_all("usable rows", tables);
}

}  // namespace mpc::analytics
