#include "mpc/io/csv/table_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "mpc/io/names.h"
#include "tercet/error.h"

namespace mpc {

TableReader::TableReader(const std::string& path, Layout layout)
    : records_(path, layout.separator), separator_(layout.separator) {
  while (records_.next(record_) && record_.line() < layout.header_line) {
  }
  read_header();
}

void TableReader::read_header() {
  check_quotes();
  header_cells_ = record_.size();
  for (std::size_t position = 0; position < record_.size(); ++position) {
    std::string name = tidy_name(record_[position]);
    if (name.empty()) continue;
    const auto [entry, added] = columns_by_key_.emplace(name_key(name), names_.size());
    if (!added) {
      throw InputError(
          fmt::format("{}, line {}: columns {} and {} are both named '{}'; rename one of them",
                      path(), line(), positions_[entry->second] + 1, position + 1, name));
    }
    names_.push_back(std::move(name));
    positions_.push_back(position);
  }
  if (names_.empty()) {
    throw InputError(fmt::format("{} has no header; add a line of column names", path()));
  }
}

std::size_t TableReader::find(std::string_view name) const {
  const auto entry = columns_by_key_.find(name_key(name));
  if (entry != columns_by_key_.end()) return entry->second;
  const std::size_t listed = std::min<std::size_t>(names_.size(), 50);
  std::string known = names_.front();
  for (std::size_t i = 1; i < listed; ++i) known += ", " + names_[i];
  if (listed < names_.size()) known += fmt::format(" and {} more", names_.size() - listed);
  throw InputError(fmt::format("{} has no column '{}'; its columns are {}", path(), name, known));
}

bool TableReader::next() {
  std::int64_t blank_line = 0;
  empty_rows_above_ = 0;
  while (records_.next(record_)) {
    if (record_.blank()) {
      if (blank_line == 0) blank_line = line();
      if (record_.size() > 1) ++empty_rows_above_;
      continue;
    }
    ++rows_;
    // Skipping a missing value would pair every later row with the wrong row of another file.
    if (blank_line > 0 && names_.size() == 1) {
      throw InputError(
          fmt::format("{}, row {} (line {}), column '{}': with one column, an empty line may be a "
                      "missing value or only spacing; fill it in or delete it",
                      path(), rows_, blank_line, names_.front()));
    }
    check_quotes();
    check_row();
    return true;
  }
  if (rows_ == 0) {
    throw InputError(fmt::format("{} has a header but no rows; add at least one", path()));
  }
  return false;
}

void TableReader::check_quotes() const {
  if (record_.misquoted_cell() == 0) return;
  throw InputError(
      fmt::format("{}, line {}, column {}: text follows a closing quote; close each quote at the "
                  "end of its cell, and double any quote inside it",
                  path(), line(), record_.misquoted_cell()));
}

void TableReader::check_row() {
  const auto ragged = [&] {
    return InputError(fmt::format(
        "{} has {} cell{} but the header has {}; give it one for each column, and put quotes "
        "around any cell or name that holds the separator",
        row_place(), record_.size(), record_.size() == 1 ? "" : "s", header_cells_));
  };
  if (record_.size() <= positions_.back()) throw ragged();
  if (record_.size() == names_.size()) return;
  for (std::size_t position = 0, column = 0; position < record_.size(); ++position) {
    if (column < positions_.size() && positions_[column] == position) {
      ++column;
    } else if (!record_[position].empty() && !(position == 0 && counts_rows(record_[0]))) {
      if (position >= header_cells_) throw ragged();
      throw InputError(
          fmt::format("{}, column {}: the column has a value but no name; name it or delete it",
                      row_place(), position + 1));
    }
  }
}

// pandas and R number the rows, from 0 and from 1, in a first column with no name.
bool TableReader::counts_rows(std::string_view cell) {
  if (rows_ == 1) first_row_number_ = cell == "0" ? 0 : 1;
  return cell == std::to_string(first_row_number_ + rows_ - 1);
}

std::string TableReader::row_place() const {
  return fmt::format("{}, row {} (line {})", path(), rows_, line());
}

std::string TableReader::place(std::size_t column) const {
  return fmt::format("{}, column '{}'", row_place(), names_[column]);
}

}  // namespace mpc
