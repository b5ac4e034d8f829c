#pragma once

#include <cstdint>
#include <vector>

#include "tables/plan/plan.h"
#include "tercet/column.h"

// Cells as pairs of words that are equal just where the cells are.
namespace mpc::tables {

/// What is compared.
enum class Spelling : std::uint8_t {
  as_written,
  /// Numbers and times, however they are written.
  canonical,
  /// The values of integers and booleans, for cells that have no text.
  whole_numbers,
};

/// Columns of numbers are compared as numbers, and a column of times with any other as times.
/// Otherwise a number is its text, so that "007" is not 7.
Spelling spelling_for(const std::vector<Column>& columns);

/// A vector of integers as `Keys::words`, of which the second is never 0, and the way back.
Tensor words_of_integers(const Tensor& integers);
std::int64_t integer_in_words(std::int64_t first, std::int64_t second);

/// Whether it is among its table's `key_columns`.
bool is_key(const Column& column);

struct Keys {
  /// [places, 2], within `text_key_bounds`.
  Tensor words;
  Mask present;
};
/// Throws InputError if the column's cells cannot be compared in that way.
Keys keys_of(const Column& column, Spelling spelling);

}  // namespace mpc::tables
