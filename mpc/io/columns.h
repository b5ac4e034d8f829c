#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tercet/array.h"
#include "tercet/files.h"
#include "tercet/type.h"

namespace mpc {

/// What the owner of a table tells the others about it.
struct TableInfo {
  std::vector<std::string> columns;
  std::int64_t rows = 0;
};

/// Reads a whole CSV file, so that a malformed one is refused before any work starts. Its cells
/// need not be numbers.
TableInfo inspect_table(const std::string& path, const CsvFormat& format = {});

/// How many powers of two the `exponents` form tells apart, and the smallest of them.
inline constexpr int exponent_count = 128;
inline constexpr int lowest_exponent = -60;

/// How an owner presents its columns. The last two are block floating point, for columns of unknown
/// scale: a column is its mantissas times 2^e, where e is the least exponent, and at least
/// `lowest_exponent`, at which the mantissas have a Euclidean norm of at most 1.
enum class ColumnForm : std::uint8_t {
  values,     ///< [rows, columns], as written.
  mantissas,  ///< [rows, columns].
  exponents,  ///< [columns, exponent_count]: 1 at e - lowest_exponent, and 0 elsewhere.
};

/// Numeric columns of a CSV file. Where an input is fed, it may instead name a whole array file.
struct ColumnSource {
  std::string path{};
  /// Names, in the order wanted. If empty, every column.
  std::vector<std::string> columns{};
  ColumnForm form = ColumnForm::values;
  /// Subtracts each column's mean first. Not for the `values` form.
  bool centered = false;
  /// Multiplies each value first.
  double scale = 1;
  CsvFormat format{};
};

/// A table in the last two forms.
struct BlockFloat {
  Array mantissas;
  Array exponents;
};
/// Of finite, row-major values, with a name for each column. `path` is for errors.
BlockFloat block_float_of(std::vector<double> values, const std::vector<std::string>& names,
                          bool centered, const std::string& path);

/// Reads columns for an input of `type`: exactly if it is an integer. The result has the form's
/// shape, which the caller compares with the type's. A cell that is not a finite number, or in the
/// `values` form is outside `type.bounds` or `type`'s range, is an InputError that names the file,
/// row and column. No message holds a cell's text.
Array read_columns(const ColumnSource& source, const Type& type);

}  // namespace mpc
