#include "tables/results/opening.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "mpc/io/columns/text_columns.h"
#include "mpc/ops/builtin.h"
#include "mpc/session/session_impl.h"
#include "tables/plan/cells.h"
#include "tables/results/type_names.h"
#include "tercet/error.h"
#include "tercet/relational.h"

namespace mpc {
namespace tables {
namespace {

using Outputs = std::map<std::string, Array>;

std::string rows_output(const std::string& table) {
  return table + ": which of its first places hold a row";
}

std::string column_output(const std::string& table, std::size_t column) {
  return fmt::format("{}, column {}", table, column + 1);
}

std::string present_output(const std::string& table, std::size_t column) {
  return column_output(table, column) + ": which cells are not missing";
}

bool is_output_of(const std::string& table, const std::string& output) {
  return output.starts_with(table + ", column ") || output == rows_output(table);
}

// What lies between `column_output` and the column's name. Keys are numbered from 1.
std::string heading_of(ColumnType type, std::size_t key) {
  return fmt::format(" ({}{}): ", name_of(type), key == 0 ? "" : fmt::format(", key {}", key));
}

// Each cell's text, as any of the column's sources has it.
Tensor text_words_of(const Column& column) {
  if (const std::optional<Tensor>& own = column.cells()->form(Form::text)) return *own;
  const Tensor labels = concat(column.cells()->labels());
  return apply(ops::join_rows(),
               {column.cells()->form(Form::text_hash).value(),
                slice(labels, {.axis = 1, .stop = 2}), slice(labels, {.axis = 1, .start = 3})});
}

struct OpenedColumn {
  std::string name;
  ColumnType type;
  std::size_t key;
  Array cells;
  std::optional<Array> present;

  std::string text(std::int64_t place) const {
    return unpack_text(cells.integers().subspan(place * text_words, text_words));
  }

  bool is_before(std::int64_t a, std::int64_t b) const {
    if (!holds_numbers(type)) return text(a) < text(b);
    return type == ColumnType::real ? cells.reals()[a] < cells.reals()[b]
                                    : cells.integers()[a] < cells.integers()[b];
  }

  bool fits(std::int64_t places) const {
    const Shape shape = holds_numbers(type) ? Shape{places} : Shape{places, text_words};
    return cells.shape() == shape && (cells.kind() == Kind::real) == (type == ColumnType::real) &&
           (!present || (present->shape() == Shape{places} && present->kind() == Kind::integer));
  }

  Series in(const std::vector<std::int64_t>& places) const {
    const auto picked = [&](const auto& cell) {
      std::vector<decltype(cell(0))> all;
      all.reserve(places.size());
      for (const std::int64_t place : places) all.push_back(cell(place));
      return all;
    };
    if (!holds_numbers(type)) return {name, type, picked([&](std::int64_t i) { return text(i); })};
    const Array numbers = type == ColumnType::real
                              ? Array(picked([&](std::int64_t i) { return cells.reals()[i]; }))
                              : Array(picked([&](std::int64_t i) { return cells.integers()[i]; }));
    return {name, type, numbers,
            picked([&](std::int64_t i) { return !present || present->integers()[i] != 0; })};
  }
};

// None unless just one output is that column.
std::optional<OpenedColumn> opened_column(const Outputs& outputs, const std::string& table,
                                          std::size_t column) {
  const std::string start = column_output(table, column);
  const auto first = outputs.lower_bound(start + " (");
  if (std::distance(first, outputs.lower_bound(start + " )")) != 1) return std::nullopt;
  const auto present = outputs.find(present_output(table, column));
  constexpr std::size_t most_keys = 32;
  for (std::size_t i = 0; i < type_names.size() * most_keys; ++i) {
    const auto type = static_cast<ColumnType>(i % type_names.size());
    const std::string heading = start + heading_of(type, i / type_names.size());
    if (!first->first.starts_with(heading)) continue;
    return OpenedColumn{first->first.substr(heading.size()), type, i / type_names.size(),
                        first->second,
                        present == outputs.end() ? std::nullopt : std::optional(present->second)};
  }
  return std::nullopt;
}

void sort_by_keys(std::vector<std::int64_t>& places, std::vector<OpenedColumn> columns) {
  std::ranges::sort(columns, std::greater(), &OpenedColumn::key);
  for (const OpenedColumn& column : columns) {
    if (column.key == 0) break;
    std::ranges::stable_sort(
        places, [&](std::int64_t a, std::int64_t b) { return column.is_before(a, b); });
  }
}

}  // namespace

void reveal_table(Program& program, const std::string& name, const Table& table,
                  const RevealOptions& options) {
  const Rows& rows = *table.rows();
  if (table.all().empty()) throw InputError("a table without columns has nothing to reveal");
  require_open_order(rows, cells_of(table.all()));
  const auto open = [&](const std::string& output, const Tensor& x) {
    program.reveal(output, rows.kept ? filter(x, *rows.kept).rows : x, options);
  };
  if (rows.kept) open(rows_output(name), *rows.kept);
  for (std::size_t i = 0; i < table.all().size(); ++i) {
    const Column& column = table.all()[i];
    const bool numbers = holds_numbers(column.type());
    const Mask& present = column.cells()->present();
    const auto key = std::ranges::find(rows.order, column.cells());
    const std::string heading =
        heading_of(column.type(), key == rows.order.end() ? 0 : key - rows.order.begin() + 1);
    open(column_output(name, i) + heading + column.name(),
         or_else(present, numbers ? numbers_of(column) : text_words_of(column), 0));
    if (numbers && present) open(present_output(name, i), *present);
  }
}

std::optional<DataFrame> opened_table(const Outputs& outputs, const std::string& name) {
  std::vector<OpenedColumn> columns;
  while (std::optional<OpenedColumn> next = opened_column(outputs, name, columns.size()))
    columns.push_back(*std::move(next));
  if (columns.empty() || columns[0].cells.shape().rank() == 0) return std::nullopt;
  const std::int64_t count = columns[0].cells.shape()[0];
  const auto rows = outputs.find(rows_output(name));
  std::int64_t used = rows == outputs.end() ? 0 : 1;
  for (const OpenedColumn& column : columns) {
    if (!column.fits(count)) return std::nullopt;
    used += column.present ? 2 : 1;
  }
  const auto is_own = [&](const std::string& output) { return is_output_of(name, output); };
  if (used != std::ranges::count_if(outputs, is_own, &Outputs::value_type::first))
    return std::nullopt;

  std::vector<std::int64_t> places(count);
  std::iota(places.begin(), places.end(), 0);
  if (rows != outputs.end()) {
    const std::vector<double> kept = rows->second.values();
    if (std::ssize(kept) != count) return std::nullopt;
    std::erase_if(places, [&](std::int64_t place) { return kept[place] == 0; });
  }
  sort_by_keys(places, columns);
  std::vector<Series> series;
  series.reserve(columns.size());
  for (const OpenedColumn& column : columns) series.push_back(column.in(places));
  return DataFrame(std::move(series));
}

std::optional<DataFrame> opened_table(const Results& results, const std::string& name) {
  Outputs outputs;
  for (const std::string& output : results.names()) outputs.emplace(output, results.at(output));
  return opened_table(outputs, name);
}

std::optional<DataFrame> lone_table_in(const Outputs& outputs) {
  for (const auto& [name, values] : outputs) {
    if (!is_output_of(lone_table, name)) return std::nullopt;
  }
  return opened_table(outputs, lone_table);
}

}  // namespace tables

Explanation Table::explain(const RevealOptions& options) const {
  Program program("reveal");
  tables::reveal_table(program, tables::lone_table, *this, options);
  return program.explain();
}

DataFrame Session::reveal(const Table& table, const RevealOptions& options) {
  Program program("reveal");
  tables::reveal_table(program, tables::lone_table, table, options);
  return tables::opened_table(impl().reveal(program), tables::lone_table).value_or(DataFrame());
}

Series Session::reveal(const Column& column, const RevealOptions& options) {
  const DataFrame frame = reveal(Table(column.rows(), {column}), options);
  return frame.columns().empty() ? Series(column.name(), std::vector<double>())
                                 : frame.columns()[0];
}

}  // namespace mpc
