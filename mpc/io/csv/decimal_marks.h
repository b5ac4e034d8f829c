#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "mpc/io/csv/numbers.h"
#include "mpc/io/csv/table_reader.h"

namespace mpc {

/// Which of '.' and ',' is the decimal mark in each column of a table. A cell such as 1,234 does
/// not tell, so the rest of its column decides, and failing that the rest of the file.
class DecimalMarks {
 public:
  /// Reads `table` to its end. A mark that is `given` holds for every column.
  DecimalMarks(TableReader& table, std::optional<char> given);

  /// Reads a cell of the current row of another reader of the same table into `number`. Returns
  /// false if it is not a finite number, or may be either of two.
  bool read(const TableReader& table, std::size_t column, Decimal& number) const;
  /// Throws the InputError that says why.
  [[noreturn]] void refuse(const TableReader& table, std::size_t column) const;

 private:
  // What the cells of one column show.
  struct Evidence {
    // The mark of the first cell that is a number under only one, and that cell's line.
    std::optional<char> mark;
    std::int64_t line = 0;
    // The punctuation of the cells that are numbers under both, and whether it varies.
    std::optional<char> doubtful;
    bool mixed = false;
    bool doubtful_ends_in_zero = false;
    bool bare_integer = false;
    bool text = false;
  };

  static void observe(const TableReader& table, std::size_t column, Evidence& evidence,
                      Decimal& number);
  static std::optional<char> decide(const Evidence& evidence, std::optional<char> file_mark,
                                    char separator);

  std::optional<char> given_;
  std::vector<Evidence> evidence_;
  std::vector<std::optional<char>> marks_;
};

}  // namespace mpc
