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

// An owner's flags go through a join for less than bits do.
tables::Keys texts_of(Session& session, const Table& column) {
  const std::vector<OwnersColumns> owners = tables::owners_columns(session, column);
  if (owners.empty()) return keys_of(column.all().front(), tables::Spelling::as_written);
  const Tensor words = tables::gather(owners, [](const OwnersTable& file, const auto& own) {
    return file.share("keys", {file.rows(), 3},
                      {.bounds = text_key_bounds(), .kind = Kind::integer},
                      {.columns = own, .form = ColumnForm::keys});
  });
  return {slice(words, {.axis = 1, .stop = 2}), column_of(words, 2) > 0};
}

// A text may be in the slots of several sources, so the keys are not distinct.
Grouping grouping_by_text(Session& session, const Table& column, bool totalled) {
  const mpc::Column& by = column.all().front();
  const CategorySlots slots = slots_in(by.cells()->labels());
  const auto labels = [slots](const Tensor& groups) {
    return apply(ops::join_rows(), {groups, slots.hashes, slots.texts});
  };
  if (totalled) return {slots.hashes, slots.hashes.shape()[0], slots.rows, labels};
  const auto [hashes, present] = texts_of(session, column);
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

// [records, 1]: 1 in the last record of those that are equal in all these matrices.
Tensor last_of_each(const std::vector<Tensor>& words) {
  const Tensor all = concat(words, {.axis = 1});
  const Tensor numbers = cumsum(broadcast_to(constant(1), {all.shape()[0], 1}));
  return to_integer(apply(ops::join_rows(), {all, all, numbers}) == numbers);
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
  const Tensor all = tables::gather(
      tables::owners_columns(*session_, table_.select(columns)),
      [&](const OwnersTable& file, const std::vector<std::string>& own) {
        ColumnSource cells{.columns = own, .form = form};
        std::int64_t records = file.rows();
        if (totalled_) {
          cells.total_by = by_ ? table_[*by_].cells()->origin().value().names.at(turn++) : "";
          records = by_ ? file.category_slots()[0] : 1;
        }
        return file.share(
            sums ? "sums" : "extremes", {records, std::ssize(own) * (sums ? sums_words : 2)},
            sums ? tables::sums_declaration() : InputOptions{.kind = Kind::integer}, cells);
      });
  const tables::Mask& kept = table_.rows()->kept;
  if (sums || !kept) return tables::or_else(kept, all, 0);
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

const std::vector<Tensor>& Records::people() const { return table_.rows()->relation->people; }

std::optional<Tensor> Records::firsts(const std::vector<std::string>& columns,
                                      const Tensor& sums) const {
  if (people().empty()) return std::nullopt;
  const std::optional<Tensor> own = firsts_by_owner(columns);
  return own ? *own : firsts_on_shares(sums);
}

// The owner of a join's key knows its first rows. A cell that the join has copied is the same in
// all the rows of one key.
std::optional<Tensor> Records::firsts_by_owner(const std::vector<std::string>& columns) const {
  const std::optional<tables::Origin>& key = table_.rows()->relation->key;
  if (!key || !by_owners_ || (by_ && holds_numbers(table_[*by_].type()))) return std::nullopt;
  const auto is_known = [&](const mpc::Column& column) {
    const tables::RoutePtr& route = column.cells()->origin().value().route;
    return route == key->route || route->joins;
  };
  if (!std::ranges::all_of(table_.all(), is_known)) return std::nullopt;
  const auto own_name = [&](const std::string& name) -> std::optional<std::string> {
    const tables::Origin origin = table_[name].cells()->origin().value();
    return origin.route == key->route ? std::optional(origin.names.at(0)) : std::nullopt;
  };

  ColumnSource cells{.columns = key->names, .form = ColumnForm::firsts};
  if (by_) cells.total_by = own_name(*by_);
  std::vector<std::int64_t> positions{0};
  for (const std::string& column : columns) {
    const std::optional<std::string> name = own_name(column);
    positions.push_back(name ? std::ssize(cells.columns) : 0);
    if (name) cells.columns.push_back(*name);
  }
  const OwnersTable& file = *key->route->files.at(0);
  const Tensor flags = file.share("firsts", {file.rows(), std::ssize(cells.columns)},
                                  {.bounds = {0, 1}, .kind = Kind::integer}, cells);
  return transpose(take(transpose(flags), constant(positions)));
}

// After several joins, a record counts only if it does so for the people of each.
Tensor Records::firsts_on_shares(const Tensor& sums) const {
  std::vector<Tensor> group;
  if (grouping_) group.push_back(grouping_->hashes);
  const auto one_for_each_person = [&] {
    std::optional<Tensor> flags;
    for (const Tensor& keys : people()) {
      group.push_back(as_one_column(keys));
      flags = flags ? *flags * last_of_each(group) : last_of_each(group);
      group.pop_back();
    }
    return flags.value();
  };
  std::vector<Tensor> flags{one_for_each_person()};
  for (std::int64_t word = 0; word < sums.shape()[1]; word += sums_words) {
    group.push_back(to_integer(slice(sums, {.axis = 1, .start = word, .stop = word + 1}) > 0));
    flags.push_back(one_for_each_person());
    group.pop_back();
  }
  return concat(flags, {.axis = 1});
}

// A join or a sort holds several copies of the records' shares.
std::int64_t columns_at_once(std::int64_t records, std::int64_t columns) {
  constexpr std::int64_t words_at_once = 4'000'000;
  return std::clamp<std::int64_t>(words_at_once / (records * sums_words), 1, columns);
}

}  // namespace mpc::analytics
