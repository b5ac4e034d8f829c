#include "mpc/io/columns/summaries.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "mpc/io/columns/exact_sums.h"
#include "mpc/io/columns/text_columns.h"
#include "tercet/error.h"

namespace mpc {
namespace {

class Summary {
 public:
  void add(double value) {
    sums_.add(value);
    least_ = std::min(least_, value);
    most_ = std::max(most_, value);
  }

  void write(ColumnForm form, std::vector<std::int64_t>& words) const {
    if (form == ColumnForm::sums) {
      std::ranges::copy(sums_.words(), std::back_inserter(words));
    } else {
      words.insert(words.end(), {order_code(least_), order_code(most_)});
    }
  }

 private:
  ExactSums sums_;
  double least_ = exact_limit;
  double most_ = -exact_limit;
};

// `largest` follows the size of each column's values.
std::optional<double> exact_cell(Cells& cells, std::size_t column, std::span<double> largest) {
  const std::optional<double> value = cells.real(column);
  if (std::abs(value.value_or(0)) >= exact_limit) {
    throw InputError(fmt::format("{}: the value is beyond {:.2g}; correct it, or use a larger unit",
                                 cells.place(column), exact_limit));
  }
  largest[column] = std::max(largest[column], std::abs(value.value_or(0)));
  return value;
}

void add_row(Cells& cells, std::span<Summary> record, std::span<double> largest) {
  for (std::size_t column = 0; column < record.size(); ++column) {
    if (const std::optional<double> value = exact_cell(cells, column, largest))
      record[column].add(*value);
  }
}

std::vector<Summary> in_slots(const std::vector<Summary>& records, std::size_t width,
                              const std::vector<std::int64_t>& slots) {
  std::vector<Summary> moved(records.size());
  for (std::size_t i = 0; i < slots.size() * width; ++i)
    moved[slots[i / width] * width + i % width] = records[i];
  return moved;
}

void require_exact(double value) {
  if (std::abs(value) >= exact_limit)
    throw InputError(fmt::format("a value is beyond {:.2g}; use a larger unit", exact_limit));
}

void require_not_rounded_away(const Cells& cells, std::span<const double> largest) {
  const double unit = std::ldexp(1.0, -exact_bits);
  for (std::size_t column = 0; column < largest.size(); ++column) {
    if (largest[column] == 0 || largest[column] >= unit) continue;
    throw InputError(fmt::format(
        "{}, column '{}': every value is below {:.2g}, and would count as 0; use a smaller unit",
        cells.table().path(), cells.name(column), unit));
  }
}

}  // namespace

Array read_summaries(const ColumnSource& source, const Type& type) {
  const std::size_t width = source.columns.size();
  const bool grouped = source.total_by && !source.total_by->empty();
  const std::int64_t records = grouped ? type.shape[0] : 1;
  ColumnSource with_groups = source;
  if (grouped) with_groups.columns.push_back(*source.total_by);

  Cells cells(with_groups);
  CategoryCounter groups(records);
  std::vector<Summary> summaries(static_cast<std::size_t>(records) * width);
  std::vector<double> largest(width);
  std::vector<std::int64_t> words;
  const auto flush = [&] {
    for (Summary& summary : summaries) std::exchange(summary, {}).write(source.form, words);
  };
  while (cells.next()) {
    const std::size_t record = grouped ? groups.add(cells, width) : 0;
    add_row(cells, std::span(summaries).subspan(record * width, width), largest);
    if (!source.total_by) flush();
  }
  require_not_rounded_away(cells, largest);
  if (grouped) summaries = in_slots(summaries, width, groups.slots());
  if (source.total_by) flush();
  const std::int64_t rows = source.total_by ? records : cells.table().rows();
  const Shape shape{rows, std::ssize(words) / rows};
  return {shape, std::move(words)};
}

Array read_digits(const ColumnSource& source) {
  Cells cells(source);
  std::vector<double> largest(cells.size());
  std::vector<double> digits;
  while (cells.next()) {
    for (std::size_t column = 0; column < cells.size(); ++column)
      std::ranges::copy(exact_digits(exact_cell(cells, column, largest).value_or(0)),
                        std::back_inserter(digits));
  }
  require_not_rounded_away(cells, largest);
  return {{cells.table().rows(), 3 * std::ssize(cells)}, std::move(digits)};
}

Array exact_cells_of(const std::vector<double>& values, ColumnForm form) {
  std::vector<double> digits;
  std::vector<std::int64_t> words;
  double largest = 0;
  for (const double value : values) {
    require_exact(value);
    const bool present = !std::isnan(value);
    if (present) largest = std::max(largest, std::abs(value));
    if (form == ColumnForm::digits) {
      std::ranges::copy(exact_digits(present ? value : 0), std::back_inserter(digits));
      continue;
    }
    Summary summary;
    if (present) summary.add(value);
    summary.write(form, words);
  }
  if (const double unit = std::ldexp(1.0, -exact_bits); largest > 0 && largest < unit)
    throw InputError(
        fmt::format("every value is below {:.2g}, and would count as 0; use a smaller unit", unit));
  return form == ColumnForm::digits ? Array(digits) : Array(words);
}

Array summary_of(const std::vector<double>& values, ColumnForm form) {
  Summary summary;
  for (const double value : values) {
    require_exact(value);
    summary.add(value);
  }
  std::vector<std::int64_t> words;
  summary.write(form, words);
  return words;
}

}  // namespace mpc
