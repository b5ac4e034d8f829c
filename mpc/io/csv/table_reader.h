#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "mpc/io/csv/layout.h"
#include "mpc/io/csv/records.h"

namespace mpc {

/// The rows of a CSV file, one at a time, as text in named columns.
class TableReader {
 public:
  /// Reads up to the end of the header.
  TableReader(const std::string& path, Layout layout);

  const std::string& path() const { return records_.path(); }
  char separator() const { return separator_; }
  const std::vector<std::string>& columns() const { return names_; }
  /// The index of the column that has the `same_name`. Throws InputError, listing the columns.
  std::size_t find(std::string_view name) const;

  /// Moves to the next row, or returns false after the last. Throws InputError for a row that does
  /// not fit the header, and for a table with no rows.
  bool next();
  /// After the last row: a hash that tells this content from another, and is never 0.
  std::uint64_t fingerprint() const { return records_.file().fingerprint(); }
  /// The number of rows read so far.
  std::int64_t rows() const { return rows_; }
  /// How many lines of only separators were skipped to reach the current row.
  std::int64_t empty_rows_above() const { return empty_rows_above_; }
  /// The line on which the current row starts.
  std::int64_t line() const { return record_.line(); }
  /// A cell of the current row, valid until `next`.
  std::string_view cell(std::size_t column) const { return record_[positions_[column]]; }
  /// Names that cell for a message: "lab.csv, row 3 (line 4), column 'ldl'".
  std::string place(std::size_t column) const;

 private:
  void read_header();
  void check_quotes() const;
  void check_row();
  bool counts_rows(std::string_view cell);
  std::string row_place() const;

  RecordReader records_;
  char separator_;
  Record record_;
  std::vector<std::string> names_;
  std::unordered_map<std::string, std::size_t> columns_by_key_;
  // Where each named column is in a record.
  std::vector<std::size_t> positions_;
  std::size_t header_cells_ = 0;
  std::int64_t rows_ = 0;
  std::int64_t empty_rows_above_ = 0;
  std::int64_t first_row_number_ = 0;
};

}  // namespace mpc
