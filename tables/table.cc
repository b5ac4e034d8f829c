#include "tercet/table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ostream>
#include <set>
#include <utility>

#include "mpc/io/names.h"
#include "mpc/io/printable.h"
#include "mpc/ops/builtin.h"
#include "mpc/ops/relational/dropped_rows.h"
#include "tables/names.h"
#include "tables/plan/cells.h"
#include "tables/plan/pairwise.h"
#include "tercet/compare.h"
#include "tercet/error.h"
#include "tercet/statistics.h"

namespace mpc {
namespace {

// The numbers of a column in its table's rows, and zeros elsewhere. A run that reads them ends if
// one of those cells is missing.
Tensor whole_column(const Column& column) {
  const tables::Mask& kept = column.rows()->kept;
  const Tensor values = tables::or_else(kept, tables::numbers_of(column), 0);
  const tables::Mask& present = column.cells()->present();
  if (!present) return values;
  const std::string check = fmt::format(
      "how many cells of {} are missing; a tensor has none, so use dropna or fillna first",
      printable(column.name()));
  const Tensor zero = apply(ops::check_range(), {count(tables::both(kept, !*present).value())},
                            {{"low", 0.0}, {"high", 0.0}}, check);
  return values.type().kind == Kind::bit ? values ^ to_bit(zero) : values + zero;
}

}  // namespace

Table::Table(std::shared_ptr<const tables::Rows> rows, const std::vector<Column>& columns)
    : rows_(std::move(rows)) {
  for (const Column& column : columns) {
    positions_.emplace(name_key(column.name()), columns_.size());
    columns_.emplace_back(column.name(), rows_, column.cells());
  }
  if (positions_.size() < columns_.size()) tables::require_distinct_names(this->columns());
}

std::vector<std::string> Table::columns() const {
  std::vector<std::string> names(columns_.size());
  std::ranges::transform(columns_, names.begin(), &Column::name);
  return names;
}

bool Table::contains(const std::string& name) const { return positions_.contains(name_key(name)); }

std::size_t Table::position_of(const std::string& name) const {
  return contains(name) ? positions_.at(name_key(name)) : tables::position_among(columns(), name);
}

std::int64_t Table::places() const { return rows_->places(); }

Tensor Table::mask() const { return tables::bits_of(rows_->kept, places()); }

Column Table::operator[](const std::string& name) const { return columns_[position_of(name)]; }

Table Table::operator[](const Column& condition) const {
  if (condition.type() != ColumnType::boolean)
    throw InputError("rows are picked by a condition on columns, such as t[t[\"age\"] > 40]");
  return {tables::rows_where(tables::common_rows(rows_, condition.rows()), condition.cells()),
          columns_};
}

Table Table::select(const std::vector<std::string>& names) const {
  std::vector<Column> chosen;
  chosen.reserve(names.size());
  for (const std::string& name : names) chosen.push_back((*this)[name]);
  return {rows_, chosen};
}

Table Table::drop(const std::vector<std::string>& names) const {
  std::set<std::string> dropped;
  for (const std::string& name : names) dropped.insert((*this)[name].name());
  std::vector<Column> others = columns_;
  std::erase_if(others, [&](const Column& column) { return dropped.contains(column.name()); });
  return {rows_, others};
}

Table Table::rename(const std::map<std::string, std::string>& names) const {
  std::vector<Column> renamed = columns_;
  for (const auto& [from, to] : names)
    renamed[position_of(from)] = {to, rows_, (*this)[from].cells()};
  return {rows_, renamed};
}

Table Table::assign(const std::string& name, const ColumnOperand& cells) const {
  const auto* given = std::get_if<Column>(&cells.value);
  const Column column = given != nullptr
                            ? *given
                            : where(Column(name, rows_, tables::computed(mask())), cells, cells);
  const bool has_all_rows = tables::common_rows(rows_, column.rows()) == rows_;
  const tables::ExpressionPtr within =
      has_all_rows ? column.cells() : tables::only_where(column.rows()->kept, column.cells());
  std::vector<Column> more = columns_;
  if (contains(name)) {
    more[position_of(name)] = {(*this)[name].name(), rows_, within};
  } else {
    more.emplace_back(name, rows_, within);
  }
  return {rows_, more};
}

Table Table::dropna(const std::vector<std::string>& subset) const {
  std::vector<Column> tests;
  for (const std::string& name : subset) {
    if (const Column column = (*this)[name]; column.cells()->present())
      tests.push_back(column.notna());
  }
  return tests.empty() ? *this : (*this)[tables::pairwise(tests, std::bit_and())];
}

Tensor Table::to_tensor() const {
  tables::require_open_order(*rows_);
  std::vector<Tensor> parts;
  parts.reserve(columns_.size());
  for (const Column& column : columns_) parts.push_back(reshape(whole_column(column), {-1, 1}));
  return with_dropped_rows(concat(parts, {.axis = 1}), rows_->kept);
}

std::ostream& operator<<(std::ostream& out, const Table& table) {
  return out << printable(fmt::format("<Table of up to {} rows: {}>", table.places(),
                                      fmt::join(table.columns(), ", ")));
}

}  // namespace mpc
