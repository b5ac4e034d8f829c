#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "mpc/io/columns/cells.h"

// Keys and categories, as the integers that their owner shares.
namespace mpc {

/// The longest category is `text_words` words of seven bytes.
inline constexpr std::int64_t text_words = 18;
inline constexpr std::size_t max_category_bytes = 7 * text_words;
/// Fills a slot of the `categories` form, which holds zeros.
void pack_category(std::span<std::int64_t> slot, const std::string& text, std::int64_t rows);
/// The category in such words.
std::string unpack_text(std::span<const std::int64_t> words);

/// Adds the three words of the `keys` form for the cell in that row. An empty text is missing.
void append_key(std::vector<std::int64_t>& words, const std::string& text, std::int64_t row);

/// Numbers the texts of a column as they first appear. Number 0 is for missing ones.
class CategoryCounter {
 public:
  explicit CategoryCounter(std::int64_t slots) : slots_(slots) {}

  /// Throws InputError for a text that is too long, and LimitError when the slots run out.
  std::size_t add(const Cells& cells, std::size_t column);
  /// Whether they are many, and either mostly in one row each or mostly with digits.
  bool looks_like_values() const;
  /// For each number, its slot in the `categories` form. Those tell nothing of the rows' order.
  std::vector<std::int64_t> slots() const;
  /// The `categories` form.
  Array table() const;

 private:
  struct Seen {
    std::size_t number = 0;
    std::int64_t rows = 0;
  };

  std::int64_t slots_;
  std::map<std::string, Seen, std::less<>> seen_;
};

/// The other way to write a whole number: "2.0" for "2", and "2" for "2.0". A program writes it so
/// once a column has a gap. None for any other text.
std::optional<std::string> other_spelling(const std::string& text);

/// The position of a cell's text among `categories`, or else of its `other_spelling`, or -1 if it
/// is missing. An empty category takes every other text; without one, that is an InputError.
std::int64_t category_of(const Cells& cells, std::size_t column,
                         const std::vector<std::string>& categories);

/// The forms of keys and categories, from `keys` to `firsts`, both `categories`, `key_like`,
/// `category_slots` and the canonical ones.
Array read_text_form(const ColumnSource& source, const Type& type);

/// The `key_like` form of one column of numbers.
Array key_likeness_of(const std::vector<double>& values);

/// The cells of one column as `Cells::text` gives them, for their owner.
std::vector<std::string> read_texts(const std::string& path, const std::string& column,
                                    const CsvFormat& format);

}  // namespace mpc
