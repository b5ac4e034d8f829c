#include "tables/plan/keys.h"

#include <fmt/format.h>

#include <algorithm>

#include "mpc/io/printable.h"
#include "tercet/compare.h"
#include "tercet/error.h"

namespace mpc::tables {

namespace {

constexpr std::int64_t half_word = std::int64_t{1} << 32;

}  // namespace

Tensor words_of_integers(const Tensor& integers) {
  const Tensor values = reshape(integers, {-1, 1});
  const Tensor high = clip(floor_divide(values, half_word) + half_word, 0, 2 * half_word);
  return concat({remainder(values, half_word), high}, {.axis = 1});
}

std::int64_t integer_in_words(std::int64_t first, std::int64_t second) {
  return (second - half_word) * half_word + first;
}

Spelling spelling_for(const std::vector<Column>& columns) {
  if (std::ranges::count(columns, ColumnType::time, &Column::type) > 0) return Spelling::canonical;
  if (!std::ranges::all_of(columns, holds_numbers, &Column::type)) return Spelling::as_written;
  const auto has_text = [](const Column& x) {
    return x.cells()->form(Form::canonical_hash).has_value();
  };
  const bool whole = std::ranges::count(columns, ColumnType::real, &Column::type) == 0;
  return whole && !std::ranges::all_of(columns, has_text) ? Spelling::whole_numbers
                                                          : Spelling::canonical;
}

bool is_key(const Column& column) {
  return std::ranges::count(column.rows()->relation->key_columns, column.cells()) > 0;
}

Keys keys_of(const Column& column, Spelling spelling) {
  const Expression& cells = *column.cells();
  if (spelling == Spelling::whole_numbers)
    return {words_of_integers(to_integer(cells.form(Form::values).value())), cells.present()};
  const bool canonical = spelling == Spelling::canonical;
  if (const auto& hashes = cells.form(canonical ? Form::canonical_hash : Form::text_hash))
    return {*hashes, cells.form(canonical ? Form::has_canonical : Form::has_text)};
  throw InputError(
      fmt::format("the column '{}' was computed or uploaded, and so has no text to match or to "
                  "make categories of; it can be matched "
                  "if it and the other column both hold integers",
                  printable(column.name())));
}

}  // namespace mpc::tables
