#pragma once

#include <cstdint>
#include <iosfwd>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tercet/column.h"
#include "tercet/explanation.h"
#include "tercet/session.h"

namespace mpc {

class GroupBy;

struct GroupOptions {
  /// A group of fewer people is left out, and a result that has values of fewer is missing. After a
  /// join, the rows that have one key are one person.
  std::int64_t min_group = 5;
};

/// A lazy secret table, from `Session::table`. Building one computes nothing.
///
/// No shape depends on a secret. A filter, a join or a grouping keeps a place for every row that it
/// might give, and which places hold a row stays secret. Names match whatever their case and
/// spacing.
class Table {
 public:
  std::vector<std::string> columns() const;
  bool contains(const std::string& name) const;
  /// How many rows it has room for.
  std::int64_t places() const;
  /// A bit for each place: it holds a row.
  Tensor mask() const;

  Column operator[](const std::string& name) const;
  /// The rows where `condition` holds.
  Table operator[](const Column& condition) const;
  /// Just those columns, in that order.
  Table select(const std::vector<std::string>& names) const;
  Table drop(const std::vector<std::string>& names) const;
  /// From old names to new ones.
  Table rename(const std::map<std::string, std::string>& names) const;
  /// With one more column, or another under the same name. It is missing outside its own rows.
  Table assign(const std::string& name, const ColumnOperand& cells) const;
  /// The rows that miss no cell, of all the columns or of those.
  Table dropna() const { return dropna(columns()); }
  Table dropna(const std::vector<std::string>& subset) const;

  /// The rows that have the same values in the columns `by`. A row that misses one is left out.
  GroupBy groupby(const std::vector<std::string>& by, const GroupOptions& options = {}) const;

  /// A matrix with a row for each place. A missing cell ends the run with RangeError.
  ///
  /// Places that hold no row never count. Statistics, metrics, losses, batches and
  /// `Session::reveal` skip them, in the matrix and in all that is computed from it row by row. An
  /// op that would move rows among each other, such as a sort or a slice, is refused.
  Tensor to_tensor() const;

  /// What revealing it reads, opens and costs.
  Explanation explain(const RevealOptions& options = {}) const;

  /// For the library's own use.
  Table(std::shared_ptr<const tables::Rows> rows, const std::vector<Column>& columns);
  const std::shared_ptr<const tables::Rows>& rows() const { return rows_; }
  const std::vector<Column>& all() const { return columns_; }

 private:
  std::size_t position_of(const std::string& name) const;

  std::shared_ptr<const tables::Rows> rows_;
  std::vector<Column> columns_;
  /// By the part of a name that counts.
  std::map<std::string, std::size_t> positions_;
};

/// With `axis` 0, tables that have the same columns under each other. With 1, tables that have none
/// in common side by side, row for row.
Table concat(const std::vector<Table>& tables, std::int64_t axis = 0);

enum class JoinKind : std::uint8_t { inner, left };

struct JoinOptions {
  /// The columns of the key, which all the tables have.
  std::vector<std::string> on{};
  JoinKind how = JoinKind::inner;
};

/// Each row of the first table, beside the row of each other one that has its key. No party learns
/// which rows match.
///
/// Two columns of numbers are compared as numbers, and any others as text. A missing key matches
/// nothing. Keys may repeat only in the first table: elsewhere that ends the run with RangeError.
Table join(const std::vector<Table>& tables, const JoinOptions& options);

enum class Statistic : std::uint8_t { count, sum, mean, var, stddev, min, max };

/// One column of a grouping's result.
struct Aggregation {
  std::string name;
  std::string column;
  Statistic statistic = Statistic::count;
  /// For `var` and `stddev`.
  std::int64_t ddof = 1;
};

/// The groups of a table. Each statistic gives a table with the keys and a row for each group, and
/// how many groups there are stays secret. A result that has too few values is missing.
class GroupBy {
 public:
  /// The same groups, for just those columns.
  GroupBy select(const std::vector<std::string>& names) const;

  Table agg(const std::vector<Aggregation>& results) const;
  /// How many rows each group has, as the column "size".
  Table size() const;
  /// One statistic of each column. All but `count` skip columns of text.
  Table each(Statistic statistic, std::int64_t ddof = 1) const;
  Table count() const { return each(Statistic::count); }
  Table sum() const { return each(Statistic::sum); }
  Table mean() const { return each(Statistic::mean); }
  Table var(std::int64_t ddof = 1) const { return each(Statistic::var, ddof); }
  Table stddev(std::int64_t ddof = 1) const { return each(Statistic::stddev, ddof); }
  Table min() const { return each(Statistic::min); }
  Table max() const { return each(Statistic::max); }

  /// For the library's own use.
  class Impl;
  explicit GroupBy(std::shared_ptr<const Impl> impl) : impl_(std::move(impl)) {}

 private:
  std::shared_ptr<const Impl> impl_;
  std::optional<std::vector<std::string>> selected_;
};

/// Prints its room and its columns' names. It never communicates, and shows no values.
std::ostream& operator<<(std::ostream& out, const Table& table);

}  // namespace mpc
