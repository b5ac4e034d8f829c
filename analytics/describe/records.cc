#include "analytics/describe/records.h"

#include <algorithm>

#include "analytics/joint/categories.h"
#include "mpc/io/columns/exact_sums.h"
#include "mpc/io/columns/text_columns.h"
#include "mpc/ops/builtin.h"
#include "tables/plan/exact_cells.h"
#include "tables/plan/keys.h"
#include "tables/sources/owners_columns.h"
#include "tercet/compare.h"
#include "tercet/relational.h"
#include "tercet/statistics.h"

namespace mpc::analytics {
namespace {

using tables::OwnersColumns;
using tables::OwnersTable;

Tensor as_one_column(const Tensor& vector) { return reshape(vector, {-1, 1}); }

Table used_in(const Table& table, const DescribeReport& report) {
  std::vector<std::string> names = report.columns;
  if (report.by) names.push_back(*report.by);
  return table.select(names);
}

// The slots of one file tell its texts apart, and are far shorter to sort by than their hashes.
Grouping grouping_by_slot(const Table& column, const OwnersColumns& owner,
                          const CategorySlots& slots) {
  const std::int64_t count = slots.hashes.shape()[0];
  const Tensor own = owner.gather([&](const OwnersTable& file, const auto& names) {
    return file.share("slots", {file.rows(), 1},
                      {.bounds = {0, static_cast<double>(count - 1)}, .kind = Kind::integer},
                      {.columns = names, .form = ColumnForm::category_slots});
  });
  const Tensor codes = tables::or_else(column.rows()->kept, own, 0);
  return {codes, count, to_integer(codes > 0), [slots, count](const Tensor& groups) {
            return apply(ops::join_rows(),
                         {groups, as_one_column(tables::numbered_from(0, count)), slots.texts});
          }};
}

// A text may be in the slots of several sources, so the keys are not distinct.
Grouping grouping_by_text(Session& session, const Table& column, bool totalled) {
  const mpc::Column& by = column.all().front();
  const CategorySlots slots = slots_in(by.cells()->labels());
  const auto labels = [slots](const Tensor& groups) {
    return apply(ops::join_rows(), {groups, slots.hashes, slots.texts});
  };
  if (totalled) return {slots.hashes, slots.hashes.shape()[0], slots.rows, labels};
  const std::vector<OwnersColumns> owners = tables::owners_columns(session, column);
  if (!owners.empty() && owners[0].route->files.size() == 1)
    return grouping_by_slot(column, owners[0], slots);
  const auto [hashes, present] = keys_of(by, tables::Spelling::as_written);
  const Tensor grouped = tables::both(column.rows()->kept, present).value();
  return {tables::or_else(grouped, hashes, 0), slots.hashes.shape()[0],
          as_one_column(to_integer(grouped)), labels};
}

// The two words of a number serve as its hash and as its label. The second is never 0.
Grouping grouping_by_number(const mpc::Column& by) {
  const Tensor hashes =
      tables::or_else(by.mask(), tables::words_of_integers(tables::group_codes_of(by).codes), 0);
  constexpr std::int64_t slots = max_groups + 1;
  const Tensor different = count(Groups({column_of(hashes, 0), column_of(hashes, 1)}).present());
  const Tensor checked =
      apply(ops::check_range(), {different}, {{"low", 0.0}, {"high", double{slots}}},
            "how many different values there are to describe by");
  return {hashes, slots, as_one_column(to_integer(by.mask())), [checked](const Tensor& groups) {
            const Tensor rest = broadcast_to(constant(0), {groups.shape()[0], text_words - 2});
            return concat({where(checked > 0, groups, 0), rest}, {.axis = 1});
          }};
}

bool owners_can_total(Session& session, const Table& table, const DescribeReport& report) {
  const std::vector<OwnersColumns> all = tables::owners_columns(session, used_in(table, report));
  if (all.empty() || report.statistics.median || table.rows()->kept ||
      !table.rows()->relation->people.empty()) {
    return false;
  }
  if (report.by) return all.size() == 1 && !holds_numbers(table[*report.by].type());
  return std::ranges::all_of(all, [&](const OwnersColumns& columns) {
    return columns.route->files.size() == all.front().route->files.size();
  });
}

}  // namespace

std::vector<SortKey> Grouping::keys() const {
  std::vector<SortKey> columns;
  while (std::ssize(columns) < codes.shape()[1])
    columns.emplace_back(column_of(codes, std::ssize(columns)));
  return columns;
}

Records::Records(Session& session, const Table& table, const DescribeReport& report)
    : session_(&session),
      table_(used_in(table, report)),
      columns_(report.columns),
      by_(report.by),
      by_owners_(!tables::owners_columns(session, table_).empty()),
      totalled_(owners_can_total(session, table, report)) {
  if (!by_) return;
  const mpc::Column by = table_[*by_];
  grouping_ = holds_numbers(by.type())
                  ? grouping_by_number(by)
                  : grouping_by_text(session, table_.select({*by_}), totalled_);
}

std::int64_t Records::size() const {
  if (!totalled_) return table_.places();
  return grouping_ ? grouping_->slots
                   : std::ssize(table_.all().front().cells()->origin().value().names);
}

Tensor Records::of(const std::vector<std::string>& columns, ColumnForm form) const {
  const bool sums = form == ColumnForm::sums;
  if (!by_owners_) {
    std::vector<Tensor> blocks;
    blocks.reserve(columns.size());
    for (const std::string& name : columns)
      blocks.push_back(sums ? tables::exact_sums_of(table_[name])
                            : tables::order_codes_of(table_[name]).codes);
    return concat(blocks, {.axis = 1});
  }

  // If groups are totalled, all the columns come from the same files, which are asked in turn.
  std::size_t turn = 0;
  const auto share = [&](const OwnersTable& file, const std::vector<std::string>& own) {
    ColumnSource cells{.columns = own, .form = form};
    std::int64_t records = file.rows();
    if (totalled_) {
      cells.total_by = by_ ? table_[*by_].cells()->origin().value().names.at(turn++) : "";
      records = by_ ? file.category_slots()[0] : 1;
    }
    return file.share(
        sums ? "sums" : "extremes", {records, std::ssize(own) * (sums ? sums_words : 2)},
        sums ? tables::sums_declaration() : InputOptions{.kind = Kind::integer}, cells);
  };
  const tables::Mask& kept = table_.rows()->kept;
  std::vector<Tensor> blocks;
  for (const OwnersColumns& own : tables::owners_columns(*session_, table_.select(columns)))
    blocks.push_back(tables::or_else(sums ? kept : tables::Mask(), own.gather(share), 0));
  const Tensor all = concat(blocks, {.axis = 1});
  if (sums || !kept) return all;
  std::vector<std::int64_t> none;
  while (std::ssize(none) < all.shape()[1])
    none.insert(none.end(), {order_code(exact_limit), order_code(-exact_limit)});
  return where(as_one_column(*kept), all, constant(none));
}

std::vector<std::optional<int>> Records::fixed_point() const {
  std::vector<std::optional<int>> bits;
  if (by_owners_) return bits;
  bits.reserve(columns_.size());
  for (const std::string& name : columns_)
    bits.push_back(tables::order_codes_of(table_[name]).fraction_bits);
  return bits;
}

std::vector<Persons> Records::persons(const std::vector<std::string>& columns,
                                      const Tensor& counted) const {
  if (const std::optional<Persons> own = persons_by_owner(columns, counted)) return {*own};
  std::vector<Persons> all;
  for (const Tensor& keys : table_.rows()->relation->people)
    all.push_back(persons_on_shares(keys, counted));
  return all;
}

// The owner of a join's key knows its first rows. A cell that the join has copied is the same in
// all the rows of one key.
std::optional<Persons> Records::persons_by_owner(const std::vector<std::string>& columns,
                                                 const Tensor& counted) const {
  const std::optional<tables::Relation::Key>& key = table_.rows()->relation->key;
  if (!key || !by_owners_ || (by_ && holds_numbers(table_[*by_].type()))) return std::nullopt;
  const auto is_known = [&](const mpc::Column& column) {
    const tables::RoutePtr& route = column.cells()->origin().value().route;
    return route == key->origin.route || route->joins;
  };
  if (!std::ranges::all_of(table_.all(), is_known)) return std::nullopt;
  const auto own_name = [&](const std::string& name) -> std::optional<std::string> {
    const tables::Origin origin = table_[name].cells()->origin().value();
    return origin.route == key->origin.route ? std::optional(origin.names.at(0)) : std::nullopt;
  };

  ColumnSource cells{.columns = key->origin.names,
                     .form = key->canonical ? ColumnForm::canonical_firsts : ColumnForm::firsts};
  if (by_) cells.total_by = own_name(*by_);
  std::vector<std::int64_t> positions;
  for (const std::string& column : columns) {
    const std::optional<std::string> name = own_name(column);
    positions.push_back(1 + (name ? std::ssize(cells.columns) : 0));
    if (name) cells.columns.push_back(*name);
  }
  const OwnersTable& file = *key->origin.route->files.at(0);
  const Tensor words =
      file.share("firsts", {file.rows(), 1 + std::ssize(cells.columns)},
                 {.bounds = {0, static_cast<double>(file.rows())}, .kind = Kind::integer}, cells);
  const Tensor flags = transpose(take(transpose(words), constant(positions)));
  return Persons{column_of(words, 0), as_one_column(column_of(words, 1)), flags * counted,
                 !cells.total_by};
}

Persons Records::persons_on_shares(const Tensor& keys, const Tensor& counted) const {
  std::vector<SortKey> words = grouping_ ? grouping_->keys() : std::vector<SortKey>();
  words.emplace_back(keys);
  const Groups pairs(words);
  const Tensor numbers = as_one_column(tables::numbered_from(1, keys.shape()[0]));
  const Tensor first = to_integer(pairs.spread(pairs.first(numbers)) == numbers);
  return {keys, first, first * pairs.spread(to_integer(pairs.sum(counted) > 0))};
}

// A join or a sort holds several copies of the records' shares.
std::int64_t columns_at_once(std::int64_t records, std::int64_t columns) {
  constexpr std::int64_t words_at_once = 4'000'000;
  return std::clamp<std::int64_t>(words_at_once / (records * sums_words), 1, columns);
}

}  // namespace mpc::analytics
