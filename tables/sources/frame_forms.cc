#include "tables/sources/frame_forms.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "mpc/core/encoding.h"
#include "mpc/engine/inputs.h"
#include "mpc/io/columns/canonical_text.h"
#include "mpc/io/columns/summaries.h"
#include "mpc/io/columns/text_columns.h"
#include "mpc/io/printable.h"
#include "tercet/error.h"

namespace mpc::tables {
namespace {

template <class Failure = InputError>
[[noreturn]] void refuse_column(const Series& column, std::string_view cause) {
  throw Failure(fmt::format("column '{}': {}", printable(column.name()), cause));
}

Array values_in(const Series& column, const Type& type) {
  if (const std::optional<std::string> fault = first_objection(column.numbers(), type))
    refuse_column(column, *fault);
  return as_kind(column.numbers(), type.kind);
}

// pandas turns whole numbers into floats beside a missing one.
std::string key_text(const Series& column, std::int64_t row, bool canonical) {
  if (!column.present()[row]) return "";
  std::string text = column.text_at(row);
  if (column.type() == ColumnType::real) {
    const double value = column.numbers().reals()[row];
    if (std::abs(value) >= 0x1p53)
      refuse_column(column, "its keys are floats that have lost digits; use text");
    if (value == std::trunc(value)) text = std::to_string(static_cast<std::int64_t>(value));
  }
  if (!canonical) return text;
  return canonical_text(column.type() == ColumnType::boolean
                            ? std::to_string(column.numbers().integers()[row])
                            : text);
}

Array keys_in(const Series& column, bool canonical) {
  std::vector<std::int64_t> words;
  for (std::int64_t row = 0; row < column.size(); ++row)
    append_key(words, key_text(column, row, canonical), row);
  return words;
}

std::map<std::string, std::int64_t> rows_by_text(const Series& column, std::int64_t slots) {
  std::map<std::string, std::int64_t> rows;
  for (std::int64_t row = 0; row < column.size(); ++row) {
    const std::string text = key_text(column, row, false);
    if (text.size() > max_category_bytes)
      refuse_column<LimitError>(
          column,
          fmt::format("a text is over {} bytes, the limit; shorten it", max_category_bytes));
    if (!text.empty()) ++rows[text];
    if (std::ssize(rows) >= slots)
      refuse_column<LimitError>(
          column, fmt::format("it has over {} different texts; raise max_categories", slots - 1));
  }
  return rows;
}

Array categories_in(const Series& column, const Shape& shape) {
  std::vector<std::int64_t> words(shape.size());
  std::int64_t slot = 0;
  for (const auto& [text, count] : rows_by_text(column, shape[0]))
    pack_category(std::span(words).subspan(++slot * shape[1], shape[1]), text, count);
  return words;
}

Array category_slots_in(const Series& column, const Type& type) {
  auto slots = rows_by_text(column, 1 + static_cast<std::int64_t>(type.bounds.high()));
  std::int64_t last = 0;
  for (auto& [text, slot] : slots) slot = ++last;
  slots[""] = 0;
  std::vector<std::int64_t> all(column.size());
  for (std::int64_t row = 0; row < column.size(); ++row)
    all[row] = slots.at(key_text(column, row, false));
  return all;
}

Array form_of_column(const Series& column, ColumnForm form, const Type& type) {
  if (form == ColumnForm::values) return values_in(column, type);
  if (form == ColumnForm::present) return column.present();
  if (form == ColumnForm::categories) return categories_in(column, type.shape);
  if (form == ColumnForm::category_slots) return category_slots_in(column, type);
  if (form == ColumnForm::keys || form == ColumnForm::canonical_keys)
    return keys_in(column, form == ColumnForm::canonical_keys);
  try {
    return exact_cells_of(column.values(), form);
  } catch (const InputError& error) {
    refuse_column(column, error.what());
  }
}

template <class T>
Array beside_each_other(const std::vector<Array>& blocks,
                        std::span<const T> (Array::*elements)() const&, const Shape& shape) {
  std::vector<T> all(shape.size());
  const std::int64_t width = shape[1] / std::ssize(blocks);
  for (std::int64_t k = 0; k < std::ssize(blocks); ++k) {
    const std::span<const T> block = (blocks[k].*elements)();
    for (std::int64_t row = 0; row < shape[0]; ++row)
      std::ranges::copy(block.subspan(row * width, width),
                        all.begin() + row * shape[1] + k * width);
  }
  return {shape, std::move(all)};
}

}  // namespace

Array form_of_frame(const DataFrame& frame, const ColumnSource& cells, const Type& type) {
  std::vector<Array> blocks;
  blocks.reserve(cells.columns.size());
  for (const std::string& name : cells.columns) {
    const Series& column = *std::ranges::find(frame.columns(), name, &Series::name);
    blocks.push_back(form_of_column(column, cells.form, type));
  }
  return type.kind == Kind::real ? beside_each_other(blocks, &Array::reals, type.shape)
                                 : beside_each_other(blocks, &Array::integers, type.shape);
}

}  // namespace mpc::tables
