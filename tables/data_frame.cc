#include "tercet/data_frame.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <ostream>

#include "mpc/engine/inputs.h"
#include "mpc/io/csv/text_cell.h"
#include "mpc/io/names.h"
#include "mpc/io/printable.h"
#include "tables/names.h"
#include "tercet/error.h"

namespace mpc {
namespace {

template <class T>
Array zero_where_missing(std::span<const T> given, std::vector<bool>& present) {
  std::vector<T> numbers(given.begin(), given.end());
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    if (std::isnan(numbers[row])) present[row] = false;
    if (!present[row]) numbers[row] = 0;
  }
  return {{std::ssize(present)}, std::move(numbers)};
}

void require_type(const std::string& name, bool fits, std::string_view wanted) {
  if (!fits)
    throw InputError(fmt::format("the column '{}' does not hold {}", printable(name), wanted));
}

std::vector<std::string> names_in(const std::vector<Series>& columns) {
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &Series::name);
  return names;
}

}  // namespace

Series::Series(std::string name, ColumnType type, const Array& numbers, std::vector<bool> present)
    : name_(std::move(name)), type_(type), present_(std::move(present)) {
  require_type(name_, holds_numbers(type), "numbers");
  require_type(name_, type == ColumnType::real || numbers.kind() == Kind::integer, "integers");
  if (numbers.shape() != Shape{size()}) {
    throw ShapeError(fmt::format("the column '{}' has shape {}, but {} flags", printable(name_),
                                 to_string(numbers.shape()), size()));
  }
  const Array typed = type == ColumnType::real ? as_kind(numbers, Kind::real) : numbers;
  numbers_ = type == ColumnType::real ? zero_where_missing(typed.reals(), present_)
                                      : zero_where_missing(typed.integers(), present_);
}

Series::Series(std::string name, ColumnType type, std::vector<std::string> texts)
    : name_(std::move(name)), type_(type), texts_(std::move(texts)) {
  require_type(name_, !holds_numbers(type), "text");
  for (std::string& text : texts_) {
    text = composed(trimmed(text));
    present_.push_back(!text.empty());
  }
}

std::vector<double> Series::values() const {
  std::vector<double> all = numbers().values();
  for (std::size_t row = 0; row < all.size(); ++row) {
    if (!present_[row]) all[row] = std::numeric_limits<double>::quiet_NaN();
  }
  return all;
}

const Array& Series::numbers() const {
  require_type(name_, holds_numbers(type_), "numbers");
  return numbers_;
}

const std::vector<std::string>& Series::texts() const {
  require_type(name_, !holds_numbers(type_), "text");
  return texts_;
}

std::string Series::text_at(std::int64_t row) const {
  if (!present_.at(row)) return "";
  if (!holds_numbers(type_)) return texts_[row];
  if (type_ == ColumnType::real) return fmt::format("{}", numbers_.reals()[row]);
  if (type_ == ColumnType::boolean) return numbers_.integers()[row] != 0 ? "True" : "False";
  return std::to_string(numbers_.integers()[row]);
}

DataFrame::DataFrame(std::vector<Series> columns) : columns_(std::move(columns)) {
  tables::require_distinct_names(names_in(columns_));
  for (const Series& column : columns_) {
    if (column.size() == rows()) continue;
    throw ShapeError(printable(
        fmt::format("a table needs columns of one length, but '{}' has {} cells and '{}' has {}",
                    columns_[0].name(), rows(), column.name(), column.size())));
  }
}

const Series& DataFrame::operator[](const std::string& name) const {
  return columns_[tables::position_among(names_in(columns_), name)];
}

// A line that is empty would be taken for spacing, so a lone missing cell has quotes.
std::string to_csv(const DataFrame& frame) {
  std::vector<std::string> cells = names_in(frame.columns());
  std::ranges::transform(cells, cells.begin(), text_cell);
  std::string text = fmt::format("{}\n", fmt::join(cells, ","));
  for (std::int64_t row = 0; row < frame.rows(); ++row) {
    std::ranges::transform(frame.columns(), cells.begin(), [row](const Series& column) {
      return holds_numbers(column.type()) ? column.text_at(row) : text_cell(column.text_at(row));
    });
    text += cells == std::vector<std::string>{""} ? "\"\"\n"
                                                  : fmt::format("{}\n", fmt::join(cells, ","));
  }
  return text;
}

std::ostream& operator<<(std::ostream& out, const DataFrame& frame) {
  std::vector<std::string> lines(frame.rows() + 1);
  for (const Series& column : frame.columns()) {
    std::vector<std::string> cells{printable(column.name())};
    for (std::int64_t row = 0; row < frame.rows(); ++row)
      cells.push_back(printable(column.text_at(row)));
    const std::size_t width = std::ranges::max(cells, {}, &std::string::size).size();
    for (std::size_t i = 0; i < lines.size(); ++i)
      lines[i] += fmt::format("{}{:>{}}", lines[i].empty() ? "" : "  ", cells[i], width);
  }
  return out << fmt::format("{}\n", fmt::join(lines, "\n"));
}

}  // namespace mpc
