#pragma once

#include <cstdint>
#include <optional>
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
  /// The columns that have more text than numbers, or no number at all.
  std::vector<std::string> text_columns{};
  /// Whether it is shares that a client uploaded. They are numbers, of which none is missing.
  bool uploaded = false;
  /// Whether it is an upload of format 1, which lacks the forms `long_mantissas` and `key_like`.
  bool first_format = false;
  /// Of a file's content, for `ColumnSource::fingerprint`. It stays with those who act for the
  /// owner.
  std::uint64_t fingerprint = 0;
};

/// Reads a whole CSV file, so that a malformed one is refused before any work starts. Its cells
/// need not be numbers.
TableInfo inspect_table(const std::string& path, const CsvFormat& format = {});

/// How many powers of two the `exponents` form tells apart, and the smallest of them.
inline constexpr int exponent_count = 128;
inline constexpr int lowest_exponent = -60;

/// How an owner presents its columns. All but the first two forms are integers.
enum class ColumnForm : std::uint8_t {
  /// [rows, columns], as written. A category is its position in the dictionary.
  values,
  /// [rows, columns]. Block floating point, for columns of unknown scale: a column is its mantissas
  /// times 2^e, where e is the least exponent, and at least `lowest_exponent`, at which they have a
  /// Euclidean norm of at most 1. Each category but the first is a column of 0 and 1.
  mantissas,
  /// [columns, exponent_count]: 1 at e - lowest_exponent, and 0 elsewhere.
  exponents,
  /// [rows, 1]: 1 where no cell is missing.
  complete,
  /// [rows, 3 * columns]: the `text_key` of each cell, and 1 unless it is missing.
  keys,
  /// The same of one column, but a repeated key is refused.
  distinct_keys,
  /// [1, 1]: 1 if a key is repeated.
  repeats,
  /// [rows, 1 + columns], of a key and then columns of numbers. First comes a number below `rows`
  /// for the key. Then 1 for the first row with each key, and for the first of those that does not
  /// miss the number. With `total_by`, the first with each key and each text of that column.
  firsts,
  /// [1, 1]: a hash of where the file has lines of only separators between its rows, or 0.
  empty_rows,
  /// [slots, 3 + text_words], of the first column where no other is missing: each text's key, its
  /// number of rows, and the text, in the order of their bytes. The first slot and those that are
  /// left over are zeros.
  categories,
  /// The same, but a column that looks like names, amounts or dates is refused.
  guessed_categories,
  /// [records, columns * sums_words]: the `ExactSums` of the cells that are not missing.
  sums,
  /// [records, columns * 2]: the `order_code` of the least and of the greatest of those.
  extremes,
  /// [rows, 2 * columns], reals: each of the `mantissas` as the two words of `split_mantissas`.
  long_mantissas,
  /// [columns]: 1 for each that could be a key. It holds texts or whole numbers, which all differ
  /// in the first 10,000 rows.
  key_like,
  /// [rows, columns], of numbers: 1 where the cell is not missing.
  present,
  /// As `keys`, but of each cell's `canonical_text`, so that 7.0 and 7 have one key.
  canonical_keys,
  /// [rows, 3 * columns], reals: the `exact_digits` of each cell.
  digits,
  /// [rows, columns]: each cell that is a whole number within the input's bounds, and their upper
  /// end for any other.
  whole_numbers,
  /// As `firsts`, but by each key's `canonical_text`.
  canonical_firsts,
  /// [rows, 1]: the slot of each cell in its column's `categories`, whose last is the upper end of
  /// the input's bounds.
  category_slots,
};

/// Whether reading a form holds no more than its result.
inline bool is_streamed(ColumnForm form) {
  return form == ColumnForm::empty_rows || form == ColumnForm::categories ||
         form == ColumnForm::guessed_categories || form == ColumnForm::sums ||
         form == ColumnForm::extremes || form == ColumnForm::key_like;
}

/// Columns of a CSV file. Where an input is fed, it may instead name a whole array file.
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
  /// A missing cell is then 0, as are all the mantissas of its row. Otherwise it is refused.
  bool allows_missing = false;
  /// None, or one for each of `columns`, which is empty for numbers.
  std::vector<std::vector<std::string>> dictionaries{};
  /// Makes a record of `sums` or `extremes` for each slot of this column's `categories`; or, if it
  /// is "", one for the whole file. Otherwise each row is a record.
  std::optional<std::string> total_by{};
  /// Unless it is 0, a file whose content has changed since `inspect_table` is refused.
  std::uint64_t fingerprint = 0;
};

/// A table as mantissas and exponents.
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

class Cells;
/// The `values` form of the next rows, up to `count` of them.
Array read_rows(Cells& cells, const Type& type, std::int64_t count);

}  // namespace mpc
