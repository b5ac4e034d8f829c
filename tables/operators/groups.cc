// Statistics by group. The rows are sorted by their keys, with those that do not count last, and
// each result has a place for as many groups as there can be. If one owner knows the key of each
// row, that owner orders the rows instead, and counts and totals need no sort.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "mpc/graph/node.h"
#include "mpc/io/printable.h"
#include "mpc/ops/random/sample.h"
#include "mpc/ops/shapes/lookup.h"
#include "tables/plan/cells.h"
#include "tables/plan/exact_cells.h"
#include "tercet/compare.h"
#include "tercet/error.h"
#include "tercet/math.h"
#include "tercet/relational.h"
#include "tercet/statistics.h"
#include "tercet/table.h"

namespace mpc {
namespace tables {
namespace {

// Vectors of integers that are equal just where the cells are, and for numbers sort as they do.
std::vector<Tensor> key_words(const Column& column) {
  if (!holds_numbers(column.type())) {
    const Tensor hashes = column.cells()->form(Form::text_hash).value();
    return {reshape(slice(hashes, {.axis = 1, .stop = 1}), {-1}),
            reshape(slice(hashes, {.axis = 1, .start = 1}), {-1})};
  }
  return {group_codes_of(column).codes};
}

// What rows are sorted by: whether they are left out, and then their words.
std::vector<Tensor> sort_words(const Table& table, const std::vector<std::string>& by) {
  const Mask& counted = table.rows()->kept;
  std::vector<Tensor> words;
  if (counted) words.push_back(to_integer(!*counted));
  for (const std::string& name : by) {
    for (const Tensor& word : key_words(table[name])) words.push_back(or_else(counted, word, 0));
  }
  return words;
}

Groups groups_by(const std::vector<Tensor>& words) { return Groups({words.begin(), words.end()}); }

// Keys that are all text cannot make more groups than their sources have slots for texts.
std::int64_t most_groups(const Table& table, const std::vector<std::string>& by) {
  std::int64_t most = 1;
  for (const std::string& name : by) {
    if (holds_numbers(table[name].type())) return table.places();
    std::int64_t slots = 0;
    for (const Tensor& labels : table[name].cells()->labels()) slots += labels.shape()[0];
    most = std::min(most * slots, table.places());
  }
  return most;
}

// The groups of one column of text whose owner knows it. Each is in the place of its label, whether
// or not any of its rows counts.
class OwnersGroups {
 public:
  static std::optional<OwnersGroups> of(const Table& table, const std::vector<std::string>& by) {
    if (by.size() != 1 || !table[by[0]].cells()->label_slots()) return std::nullopt;
    return OwnersGroups(*table[by[0]].cells());
  }

  std::int64_t places() const { return labels_.shape()[0]; }
  /// Bits: the row has a key.
  Tensor keyed() const { return reshape(slots_, {-1}) > 0; }
  /// Every label has a row, so a sort by these puts each group in that same place.
  std::vector<Tensor> sort_words() const { return {to_integer(!keyed()), reshape(slots_, {-1})}; }

  Tensor hashes() const { return slice(labels_, {.axis = 1, .stop = 2}); }
  Tensor texts() const { return slice(labels_, {.axis = 1, .start = 3}); }
  Tensor sizes() const { return reshape(slice(labels_, {.axis = 1, .start = 2, .stop = 3}), {-1}); }
  Tensor total(const Tensor& x) const {
    return slice(add_rows_by_owner(reshape(x, {-1, 1}), slots_, places() + 1), {.start = 1});
  }

 private:
  explicit OwnersGroups(const Expression& key)
      : slots_(key.label_slots().value()), labels_(slice(key.labels().at(0), {.start = 1})) {}

  Tensor slots_;
  Tensor labels_;
};

}  // namespace
}  // namespace tables

class GroupBy::Impl : public std::enable_shared_from_this<Impl> {
 public:
  Impl(const Table& table, const std::vector<std::string>& by, std::int64_t least)
      : owners_(tables::OwnersGroups::of(table, by)),
        table_(owners_ ? table : table.dropna(by)),
        by_(table.select(by).columns()),
        least_(least),
        words_(owners_ ? owners_->sort_words() : tables::sort_words(table_, by)),
        groups_(tables::groups_by(words_)),
        places_(owners_ ? owners_->places() : tables::most_groups(table_, by)),
        sizes_(count_where(table_.rows()->kept)) {}

  const Table& table() const { return table_; }
  const std::vector<std::string>& by() const { return by_; }
  const Tensor& sizes() const { return sizes_; }

  /// That form of each group's key. A row that misses its key is in no group.
  std::optional<Tensor> key(const tables::Expression& cells, tables::Form form) const {
    if (owners_ && form == tables::Form::text_hash) return owners_->hashes();
    if (owners_ && form == tables::Form::text) return owners_->texts();
    if (form == tables::Form::present || !cells.form(form)) return std::nullopt;
    return worth_keeping(leading(groups_.first(*cells.form(form))));
  }

  tables::ExpressionPtr statistic(const Aggregation& wanted) const {
    const Column column = table_[wanted.column];
    const tables::Mask counted = tables::counted_places(column);
    const Tensor count = count_where(counted);
    const Statistic statistic = wanted.statistic;
    const bool spread = statistic == Statistic::var || statistic == Statistic::stddev;
    if (spread && wanted.ddof < 0) throw InputError("'ddof' must be 0 or more");
    tables::Mask present;
    if (statistic != Statistic::count && statistic != Statistic::sum)
      present = count > (spread ? wanted.ddof : 0);
    if (least_ > 1) present = tables::both(present, is_large(counted));
    const Tensor result = statistic == Statistic::count ? count : figure(column, count, wanted);
    return tables::computed(worth_keeping(result),
                            present ? tables::Mask(worth_keeping(*present)) : present);
  }

  /// The keys, and those columns, in the groups that are large enough.
  Table result(const std::vector<std::pair<std::string, tables::ExpressionPtr>>& figures) const;

 private:
  Tensor leading(const Tensor& x) const { return slice(x, {.stop = places_}); }
  Tensor total(const Tensor& x) const {
    return owners_ ? owners_->total(x) : leading(groups_.sum(x));
  }
  Tensor count_where(const tables::Mask& mask) const {
    if (mask) return total(to_integer(*mask));
    return owners_ ? owners_->sizes() : leading(groups_.count());
  }

  // Bits: `least_` people of the group have a row that is `counted`.
  Tensor is_large(const tables::Mask& counted) const {
    Tensor large = count_where(counted) >= std::max<std::int64_t>(least_, 1);
    if (least_ <= 1) return large;
    for (const Tensor& people : table_.rows()->relation->people)
      large = large & (count_people(counted, people) >= least_);
    return large;
  }

  // Each pair of a group and a person becomes a row, and those are grouped again.
  Tensor count_people(const tables::Mask& counted, const Tensor& people) const {
    std::vector<Tensor> words = words_;
    words.push_back(people);
    const Groups pairs = tables::groups_by(words);
    words = {to_integer(!pairs.present())};
    for (const Tensor& word : words_) words.push_back(pairs.first(word));
    const Tensor has = counted ? pairs.sum(to_integer(*counted)) > 0 : pairs.present();
    return leading(tables::groups_by(words).sum(to_integer(has)));
  }

  Tensor figure(const Column& column, const Tensor& count, const Aggregation& wanted) const {
    tables::Mask counted = tables::counted_places(column);
    const Tensor& cells = tables::numbers_of(column);
    const bool boolean = column.type() == ColumnType::boolean;
    // An owner shares a missing cell as 0.
    const bool has_zeros = column.cells()->is_scanned() && !table_.rows()->kept;
    const Tensor values =
        tables::or_else(has_zeros ? std::nullopt : counted, boolean ? to_integer(cells) : cells, 0);
    const auto or_extreme = [&](const Tensor& end) {
      return counted ? where(*counted, values, end) : values;
    };
    const auto typed = [&](const Tensor& x) { return boolean ? to_bit(leading(x)) : leading(x); };
    switch (wanted.statistic) {
      case Statistic::sum:
        return total(values);
      case Statistic::mean:
        return mean_of(total(values), maximum(count, 1));
      case Statistic::min:
        return typed(groups_.min(or_extreme(mpc::max(values))));
      case Statistic::max:
        return typed(groups_.max(or_extreme(mpc::min(values))));
      default:
        break;
    }
    if (owners_) counted = tables::both(counted, owners_->keyed());
    const bool root = wanted.statistic == Statistic::stddev;
    if (bits_as_real(values) != precise) {
      const Tensor size = deviation(values, counted, count, wanted.ddof);
      return root ? size : square(size);
    }
    const Tensor variance = precise_variance(values, counted, count, wanted.ddof);
    if (!root) return variance;
    // A root takes up to 2^72. Where there is no figure, that of 1 is cheaper to vouch for than
    // 0's.
    const Tensor large = variance > 0x1p60;
    const Tensor small = where(large, variance * 0x1p-40, where(count > wanted.ddof, variance, 1));
    return sqrt(small) * where(large, 1 << 20, 1);
  }

  // Sums of precise reals lose nothing to cancellation. A whole number near each mean is taken out
  // only to keep them in range.
  Tensor precise_variance(const Tensor& values, const tables::Mask& counted, const Tensor& count,
                          std::int64_t ddof) const {
    const Tensor divisor = to_real(maximum(count, 1), {precise});
    const Tensor centres = spread(to_integer(total(values) / divisor));
    const Tensor gaps = to_real(tables::or_else(counted, values - centres, 0), {precise});
    const Tensor drift = total(gaps);
    return relu(total(square(gaps)) - drift * (drift / divisor)) *
           reciprocal(to_real(maximum(count - ddof, 1), {precise}));
  }

  // In fixed point, the gaps to each group's mean are measured by their own mean size. So their
  // squares neither vanish nor overflow, whatever the other groups hold. A divisor that is `finer`
  // gives more digits.
  Tensor deviation(const Tensor& given, const tables::Mask& counted, const Tensor& count,
                   std::int64_t ddof) const {
    const int bits = std::max(given.type().fraction_bits, usual_fraction_bits);
    const Tensor values = to_real(given, {.fraction_bits = bits});
    const Tensor divisor = maximum(count, 1);
    const Tensor gaps =
        tables::or_else(counted, values - spread(mean_of(total(values), divisor)), 0);
    constexpr int finer = 512;
    const Tensor units = maximum(total(abs(gaps)) / (finer * divisor), std::ldexp(1.0, -bits));
    // No gap is larger than all together, and saying so spares the range guard.
    const auto most = static_cast<double>(2 * finer * table_.places());
    const Tensor quotients = clip(gaps / tables::or_else(counted, spread(units), 1), -most, most);
    const Tensor scores = to_real(quotients, {.fraction_bits = 25}) / finer;
    const Tensor drift = total(scores);
    const Tensor squares = total(square(scores)) - drift * (drift / divisor);
    const Tensor root = sqrt(relu(squares) / maximum(count - ddof, 1));
    // The result may have no room for the root's fraction bits.
    const Tensor size = to_real(finer * root, {.fraction_bits = usual_fraction_bits}) * units;
    return to_real(size, {.fraction_bits =
                              given.type().kind == Kind::real ? given.type().fraction_bits : bits});
  }

  Tensor spread(const Tensor& x) const {
    return groups_.spread(concat({x, broadcast_to(constant(0), {table_.places() - places_})}));
  }

  std::optional<tables::OwnersGroups> owners_;
  Table table_;
  std::vector<std::string> by_;
  std::int64_t least_;
  std::vector<Tensor> words_;
  Groups groups_;
  std::int64_t places_;
  Tensor sizes_;
};

namespace tables {
namespace {

class GroupKey final : public Expression {
 public:
  GroupKey(std::shared_ptr<const GroupBy::Impl> groups, ExpressionPtr cells)
      : Expression(cells->type(), cells->depth() + 1),
        groups_(std::move(groups)),
        cells_(std::move(cells)) {}

  std::vector<Tensor> labels() const override { return cells_->labels(); }

 private:
  std::optional<Tensor> lower(Form form) const override { return groups_->key(*cells_, form); }

  std::shared_ptr<const GroupBy::Impl> groups_;
  ExpressionPtr cells_;
};

}  // namespace
}  // namespace tables

Table GroupBy::Impl::result(
    const std::vector<std::pair<std::string, tables::ExpressionPtr>>& figures) const {
  const Table keys = table_.select(by_);
  const Tensor shown = worth_keeping(is_large(table_.rows()->kept));
  tables::Rows rows = *tables::rows_where(tables::rows_of({places_}), tables::computed(shown));
  std::vector<Column> columns;
  for (const Column& key : keys.all()) {
    rows.order.push_back(std::make_shared<tables::GroupKey>(shared_from_this(), key.cells()));
    columns.emplace_back(key.name(), nullptr, rows.order.back());
  }
  if (std::ranges::all_of(columns, holds_numbers, &Column::type)) rows.order.clear();
  for (const auto& [name, cells] : figures) {
    if (keys.contains(name)) {
      throw InputError(fmt::format(
          "a result would have the name of the key '{}'; name it through agg", printable(name)));
    }
    columns.emplace_back(name, nullptr, cells);
  }
  return {std::make_shared<tables::Rows>(std::move(rows)), columns};
}

GroupBy Table::groupby(const std::vector<std::string>& by, const GroupOptions& options) const {
  if (by.empty()) throw InputError("groupby needs a column");
  return GroupBy(std::make_shared<GroupBy::Impl>(*this, by, options.min_group));
}

GroupBy GroupBy::select(const std::vector<std::string>& names) const {
  GroupBy chosen = *this;
  chosen.selected_ = impl_->table().select(names).columns();
  return chosen;
}

Table GroupBy::agg(const std::vector<Aggregation>& results) const {
  std::vector<std::pair<std::string, tables::ExpressionPtr>> figures;
  figures.reserve(results.size());
  for (const Aggregation& wanted : results)
    figures.emplace_back(wanted.name, impl_->statistic(wanted));
  return impl_->result(figures);
}

Table GroupBy::size() const {
  return impl_->result({{"size", tables::computed(worth_keeping(impl_->sizes()))}});
}

Table GroupBy::each(Statistic statistic, std::int64_t ddof) const {
  std::vector<Aggregation> results;
  for (const std::string& name : selected_.value_or(impl_->table().drop(impl_->by()).columns())) {
    if (selected_ || statistic == Statistic::count || holds_numbers(impl_->table()[name].type()))
      results.push_back({name, name, statistic, ddof});
  }
  return agg(results);
}

}  // namespace mpc
