#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mpc/io/columns/columns.h"
#include "mpc/io/csv/decimal_marks.h"
#include "mpc/io/csv/table_reader.h"

namespace mpc {

/// The columns that a source names, a row at a time. They are numbered in its order.
class Cells {
 public:
  explicit Cells(const ColumnSource& source);

  /// Moves to the next row. After the last, it throws InputError if the source's file has changed.
  bool next();
  const ColumnSource& source() const { return *source_; }
  const TableReader& table() const { return table_; }
  std::size_t size() const { return positions_.size(); }
  const std::string& name(std::size_t column) const { return table_.columns()[positions_[column]]; }
  std::string place(std::size_t column) const { return table_.place(positions_[column]); }

  /// A cell as a key or a category: `trimmed` and `composed`, and "" if it is missing. Fewer words
  /// mean that than among numbers, since "none" may well be a category.
  std::string text(std::size_t column) const;
  /// A cell for a dictionary, in which any word may be: only `trimmed`, and valid until `next`.
  std::string_view token(std::size_t column) const;
  /// A cell's number, valid until the next call. Throws InputError for any other cell, except that
  /// a missing one gives null if the source `allows_missing`. The first call reads the whole file
  /// for its decimal marks.
  const Decimal* number(std::size_t column);
  /// The same, as the nearest double times the source's scale.
  std::optional<double> real(std::size_t column);

 private:
  const ColumnSource* source_;
  Layout layout_;
  TableReader table_;
  std::vector<std::size_t> positions_;
  std::optional<DecimalMarks> marks_;
  Decimal number_;
};

/// Where the table of a file is, as far as `format` does not say.
Layout layout_of(const std::string& path, const CsvFormat& format);

}  // namespace mpc
