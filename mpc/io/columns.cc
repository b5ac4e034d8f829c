#include "mpc/io/columns.h"

#include <fmt/core.h>

#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "mpc/core/encoding.h"
#include "mpc/io/block_float.h"
#include "mpc/io/decimal_marks.h"
#include "mpc/io/table_reader.h"
#include "tercet/error.h"

namespace mpc {
namespace {

Layout layout_of(const std::string& path, const CsvFormat& format) {
  if (format.decimal && format.decimal != '.' && format.decimal != ',') {
    throw InputError(fmt::format("{}: --decimal must be a point or a comma", path));
  }
  return detect_layout(path, format.separator);
}

std::vector<std::size_t> select(const TableReader& table, const std::vector<std::string>& names) {
  std::vector<std::size_t> columns(names.empty() ? table.columns().size() : names.size());
  std::iota(columns.begin(), columns.end(), 0);
  for (std::size_t i = 0; i < names.size(); ++i) columns[i] = table.find(names[i]);
  return columns;
}

template <class T>
T value_of(const Decimal& number, double scale, const TableReader& table, std::size_t column) {
  if constexpr (std::same_as<T, double>) {
    const std::optional<double> value = number.real();
    if (value && std::isfinite(*value * scale)) return *value * scale;
    throw InputError(fmt::format("{}: the value is too large for double precision; correct it",
                                 table.place(column)));
  } else {
    if (const std::optional<std::int64_t> value = number.integer()) return *value;
    throw InputError(
        fmt::format("{}: the value is not a whole number that fits in 64 bits; correct it, or make "
                    "the input real",
                    table.place(column)));
  }
}

// The cells of `columns`, row by row, each of which must suit `type` if there is one.
template <class T>
std::vector<T> read_cells(TableReader& table, Layout layout,
                          const std::vector<std::size_t>& columns, const ColumnSource& source,
                          const Type* type) {
  TableReader survey(table.path(), layout);
  const DecimalMarks marks(survey, source.format.decimal);
  std::vector<T> values;
  values.reserve(static_cast<std::size_t>(survey.rows()) * columns.size());
  for (Decimal number; table.next();) {
    for (const std::size_t column : columns) {
      marks.read(table, column, number);
      values.push_back(value_of<T>(number, source.scale, table, column));
      if (type == nullptr) continue;
      if (const std::optional<std::string> problem = objection(values.back(), *type)) {
        throw InputError(
            fmt::format("{}: the value {}; correct it, or declare an input that holds it",
                        table.place(column), *problem));
      }
    }
  }
  return values;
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
  while (table.next()) {
  }
  return {table.columns(), table.rows()};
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
  const Layout layout = layout_of(source.path, source.format);
  TableReader table(source.path, layout);
  const std::vector<std::size_t> columns = select(table, source.columns);
  const auto as_matrix = [&](auto values) {
    return Array({table.rows(), std::ssize(columns)}, std::move(values));
  };
  if (source.form == ColumnForm::values) {
    return integer ? as_matrix(read_cells<std::int64_t>(table, layout, columns, source, &type))
                   : as_matrix(read_cells<double>(table, layout, columns, source, &type));
  }

  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const std::size_t column : columns) names.push_back(table.columns()[column]);
  const auto [mantissas, bits] =
      block_float_of(read_cells<double>(table, layout, columns, source, nullptr), names,
                     source.centered, source.path);
  if (source.form == ColumnForm::mantissas) return mantissas;
  return integer ? bits : Array(bits.shape(), bits.values());
}

}  // namespace mpc
