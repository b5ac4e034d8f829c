#include "mpc/io/columns/cells.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "mpc/io/names.h"
#include "tercet/error.h"

namespace mpc {

Layout layout_of(const std::string& path, const CsvFormat& format) {
  if (format.decimal && format.decimal != '.' && format.decimal != ',') {
    throw InputError(fmt::format("{}: `decimal` must be a point or a comma", path));
  }
  return detect_layout(path, format.separator);
}

Cells::Cells(const ColumnSource& source)
    : source_(&source),
      layout_(layout_of(source.path, source.format)),
      table_(source.path, layout_),
      positions_(source.columns.empty() ? table_.columns().size() : source.columns.size()) {
  std::iota(positions_.begin(), positions_.end(), 0);
  for (std::size_t i = 0; i < source.columns.size(); ++i) {
    positions_[i] = table_.find(source.columns[i]);
  }
}

bool Cells::next() {
  if (table_.next()) return true;
  if (source_->fingerprint == 0 || source_->fingerprint == table_.fingerprint()) return false;
  throw InputError(fmt::format(
      "{} has changed since it was first read, so its rows may no longer belong with those that "
      "were read before; start again from the file as it is now",
      table_.path()));
}

std::string Cells::text(std::size_t column) const {
  constexpr std::array<std::string_view, 7> no_text{"na",   "n/a",  "nan", "null",
                                                    "#n/a", "<na>", "\\n"};
  const std::string_view cell = trimmed(table_.cell(positions_[column]));
  return cell.size() <= 4 && std::ranges::count(no_text, name_key(cell)) > 0 ? "" : composed(cell);
}

std::string_view Cells::token(std::size_t column) const {
  return trimmed(table_.cell(positions_[column]));
}

const Decimal* Cells::number(std::size_t column) {
  if (!marks_) {
    TableReader survey(table_.path(), layout_);
    marks_.emplace(survey, source_->format.decimal);
  }
  const std::size_t position = positions_[column];
  if (marks_->read(table_, position, number_)) return &number_;
  if (source_->allows_missing && is_missing(table_.cell(position))) return nullptr;
  marks_->refuse(table_, position);
}

std::optional<double> Cells::real(std::size_t column) {
  const Decimal* found = number(column);
  if (found == nullptr) return std::nullopt;
  const std::optional<double> value = found->real();
  if (value && std::isfinite(*value * source_->scale)) return *value * source_->scale;
  throw InputError(
      fmt::format("{}: the value is too large for double precision; correct it", place(column)));
}

}  // namespace mpc
