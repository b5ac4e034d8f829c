#include "mpc/io/columns/columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "mpc/core/encoding.h"
#include "mpc/core/text_key.h"
#include "mpc/io/columns/block_float.h"
#include "mpc/io/columns/cells.h"
#include "mpc/io/columns/summaries.h"
#include "mpc/io/columns/text_columns.h"
#include "mpc/io/names.h"
#include "tercet/error.h"

namespace mpc {
namespace {

const std::vector<std::string>& dictionary_of(const ColumnSource& source, std::size_t column) {
  static const std::vector<std::string> none;
  return column < source.dictionaries.size() ? source.dictionaries[column] : none;
}

template <class T>
T value_of(Cells& cells, std::size_t column, const std::vector<std::string>& dictionary) {
  if (!dictionary.empty()) {
    return static_cast<T>(std::max<std::int64_t>(category_of(cells, column, dictionary), 0));
  }
  if constexpr (std::same_as<T, double>) {
    return cells.real(column).value_or(0);
  } else {
    const Decimal* number = cells.number(column);
    if (number == nullptr) return 0;
    if (const std::optional<std::int64_t> value = number->integer()) return *value;
    throw InputError(
        fmt::format("{}: the value is not a whole number that fits in 64 bits; correct it, or make "
                    "the input real",
                    cells.place(column)));
  }
}

template <class T>
Array read_values(Cells& cells, const Type& type, std::int64_t count) {
  std::vector<T> values;
  std::int64_t rows = 0;
  for (; rows < count && cells.next(); ++rows) {
    for (std::size_t column = 0; column < cells.size(); ++column) {
      values.push_back(value_of<T>(cells, column, dictionary_of(cells.source(), column)));
      if (const std::optional<std::string> problem = objection(values.back(), type)) {
        throw InputError(
            fmt::format("{}: the value {}; correct it, or declare an input that holds it",
                        cells.place(column), *problem));
      }
    }
  }
  return {{rows, std::ssize(cells)}, std::move(values)};
}

// The rows that have no missing cell, with their categories spread over columns.
struct CompleteRows {
  std::vector<std::string> names;
  std::vector<double> values;
  // For every row of the file, whether it is one of them.
  std::vector<std::int64_t> flags;
};

CompleteRows read_complete_rows(const ColumnSource& source) {
  Cells cells(source);
  CompleteRows rows;
  for (std::size_t column = 0; column < cells.size(); ++column) {
    const std::size_t categories = dictionary_of(source, column).size();
    rows.names.insert(rows.names.end(), categories == 0 ? 1 : categories - 1, cells.name(column));
  }
  while (cells.next()) {
    const std::size_t start = rows.values.size();
    bool complete = true;
    for (std::size_t column = 0; column < cells.size(); ++column) {
      const std::vector<std::string>& dictionary = dictionary_of(source, column);
      if (dictionary.empty()) {
        const std::optional<double> value = cells.real(column);
        complete = complete && value;
        rows.values.push_back(value.value_or(0));
        continue;
      }
      const std::int64_t id = category_of(cells, column, dictionary);
      complete = complete && id >= 0;
      for (std::int64_t k = 1; k < std::ssize(dictionary); ++k)
        rows.values.push_back(k == id ? 1 : 0);
    }
    if (!complete) rows.values.resize(start);
    rows.flags.push_back(complete ? 1 : 0);
  }
  return rows;
}

Array read_presence(const ColumnSource& source) {
  Cells cells(source);
  std::vector<std::int64_t> flags;
  while (cells.next()) {
    for (std::size_t column = 0; column < cells.size(); ++column)
      flags.push_back(cells.number(column) != nullptr ? 1 : 0);
  }
  return {{cells.table().rows(), std::ssize(cells)}, std::move(flags)};
}

Array read_whole_numbers(const ColumnSource& source, const Type& type) {
  const auto other = static_cast<std::int64_t>(std::clamp(type.bounds.high(), -0x1p62, 0x1p62));
  Cells cells(source);
  std::vector<std::int64_t> values;
  while (cells.next()) {
    for (std::size_t column = 0; column < cells.size(); ++column) {
      const Decimal* number = cells.number(column);
      const std::int64_t value = number == nullptr ? other : number->integer().value_or(other);
      values.push_back(objection(value, type) ? other : value);
    }
  }
  return {{cells.table().rows(), std::ssize(cells)}, std::move(values)};
}

std::int64_t empty_rows_hash(const ColumnSource& source) {
  Cells cells(source);
  std::string places;
  while (cells.next()) {
    const TableReader& table = cells.table();
    if (table.empty_rows_above() == 0) continue;
    places += fmt::format("{} {},", table.rows(), table.empty_rows_above());
  }
  return places.empty() ? 0 : text_key(places)[0] | 1;
}

Array with_rows_of_zeros(const Array& rows, const std::vector<std::int64_t>& flags) {
  if (rows.shape()[0] == std::ssize(flags)) return rows;
  const std::int64_t width = rows.shape()[1];
  std::vector<double> values(flags.size() * width);
  auto next = rows.reals().begin();
  for (std::int64_t row = 0; row < std::ssize(flags); ++row) {
    if (flags[row] != 0) next = std::ranges::copy_n(next, width, values.begin() + row * width).in;
  }
  return {{std::ssize(flags), width}, std::move(values)};
}

// As spreadsheets head the row of sums below a table.
bool means_total(std::string_view cell) {
  constexpr std::array<std::string_view, 10> words{"total",  "totals", "total:", "grand total",
                                                   "sum",    "summe",  "gesamt", "totale",
                                                   "totaal", "somme"};
  return cell.size() <= 12 && std::ranges::count(words, name_key(cell)) > 0;
}

Array one_hot(const std::vector<int>& exponents) {
  std::vector<std::int64_t> bits(exponents.size() * exponent_count);
  for (std::size_t i = 0; i < exponents.size(); ++i) {
    bits[i * exponent_count + static_cast<std::size_t>(exponents[i] - lowest_exponent)] = 1;
  }
  return {{std::ssize(exponents), exponent_count}, std::move(bits)};
}

}  // namespace

TableInfo inspect_table(const std::string& path, const CsvFormat& format) {
  TableReader table(path, layout_of(path, format));
  const std::size_t width = table.columns().size();
  std::vector<std::int64_t> numbers(width);
  std::vector<std::int64_t> texts(width);
  std::int64_t first_total = 0;
  for (Decimal number; table.next();) {
    for (std::size_t column = 0; column < width; ++column) {
      const std::string_view cell = table.cell(column);
      if (number.read(cell, '.') || number.read(cell, ',')) {
        ++numbers[column];
      } else if (!is_missing(cell)) {
        ++texts[column];
        if (first_total == 0 && means_total(cell)) first_total = table.rows();
      }
    }
  }
  if (first_total == table.rows() && table.rows() > 2) {
    throw InputError(fmt::format(
        "{}, row {}: the last row is headed as a total of the others, and would count as a record; "
        "delete it, or if it is one, move it up",
        path, first_total));
  }
  TableInfo info{
      .columns = table.columns(), .rows = table.rows(), .fingerprint = table.fingerprint()};
  for (std::size_t column = 0; column < width; ++column) {
    if (numbers[column] == 0 || texts[column] > numbers[column]) {
      info.text_columns.push_back(info.columns[column]);
    }
  }
  return info;
}

BlockFloat block_float_of(std::vector<double> values, const std::vector<std::string>& names,
                          bool centered, const std::string& path) {
  const std::vector<int> exponents = to_block_float(values, names.size(), centered);
  constexpr int highest_exponent = lowest_exponent + exponent_count - 1;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (exponents[i] <= highest_exponent) continue;
    throw InputError(
        fmt::format("{}, column '{}': the values are too large, with a root sum of squares above "
                    "{:.2g}; express them in a larger unit",
                    path, names[i], std::ldexp(1.0, highest_exponent)));
  }
  const Shape shape{std::ssize(values) / std::ssize(names), std::ssize(names)};
  return {{shape, std::move(values)}, one_hot(exponents)};
}

Array read_rows(Cells& cells, const Type& type, std::int64_t count) {
  return type.kind == Kind::real ? read_values<double>(cells, type, count)
                                 : read_values<std::int64_t>(cells, type, count);
}

Array read_columns(const ColumnSource& source, const Type& type) {
  const bool integer = type.kind != Kind::real;
  if (source.form == ColumnForm::values && source.centered) {
    throw InputError(fmt::format(
        "{}: values are read as written; to center them, ask for mantissas and exponents",
        source.path));
  }
  if (source.form == ColumnForm::mantissas && integer) {
    throw InputError(fmt::format("{}: mantissas are fractions; make the input real", source.path));
  }
  switch (source.form) {
    case ColumnForm::values: {
      Cells cells(source);
      return read_rows(cells, type, std::numeric_limits<std::int64_t>::max());
    }
    case ColumnForm::complete: {
      const std::vector<std::int64_t> flags = read_complete_rows(source).flags;
      return {{std::ssize(flags), 1}, flags};
    }
    case ColumnForm::present:
      return read_presence(source);
    case ColumnForm::mantissas:
    case ColumnForm::long_mantissas:
    case ColumnForm::exponents: {
      auto [names, values, flags] = read_complete_rows(source);
      if (names.empty()) throw InputError(fmt::format("{}: no column has values", source.path));
      const auto [mantissas, bits] =
          block_float_of(std::move(values), names, source.centered, source.path);
      if (source.form == ColumnForm::mantissas) return with_rows_of_zeros(mantissas, flags);
      if (source.form == ColumnForm::long_mantissas) {
        return {{std::ssize(flags), 2 * std::ssize(names)},
                split_mantissas(with_rows_of_zeros(mantissas, flags).reals())};
      }
      return integer ? bits : Array(bits.shape(), bits.values());
    }
    case ColumnForm::empty_rows:
      return {{1, 1}, std::vector{empty_rows_hash(source)}};
    case ColumnForm::whole_numbers:
      return read_whole_numbers(source, type);
    case ColumnForm::digits:
      return read_digits(source);
    case ColumnForm::sums:
    case ColumnForm::extremes:
      return read_summaries(source, type);
    default:
      return read_text_form(source, type);
  }
}

}  // namespace mpc
