#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tercet/array.h"

// Tables in the clear: what an owner gives a session, and what a reveal gives back.
namespace mpc {

enum class ColumnType : std::uint8_t {
  integer,
  real,
  boolean,
  text,
  /// Dates, times or durations, as texts such as "2020-01-31 08:30:00" or "1 day, 0:30:00". Two
  /// spellings of one time are equal.
  time,
};

inline bool holds_numbers(ColumnType type) {
  return type != ColumnType::text && type != ColumnType::time;
}

/// A named column, in which any cell may be missing.
class Series {
 public:
  /// Of numbers, booleans or texts, or of optionals of those. NaN and empty text are missing too.
  template <class T>
  Series(std::string name, const std::vector<T>& cells) : Series(of(std::move(name), cells)) {}
  template <class T>
  Series(std::string name, std::initializer_list<T> cells)
      : Series(std::move(name), std::vector<T>(cells)) {}
  /// A vector of reals, of integers, or of 0 and 1 for booleans, with a flag for each.
  Series(std::string name, ColumnType type, const Array& numbers, std::vector<bool> present);
  /// Of text or times. Each is trimmed, and its accents are composed.
  Series(std::string name, ColumnType type, std::vector<std::string> texts);

  const std::string& name() const { return name_; }
  ColumnType type() const { return type_; }
  std::int64_t size() const { return std::ssize(present_); }
  /// For each cell, whether it is there.
  const std::vector<bool>& present() const { return present_; }

  /// The numbers, with NaN for a missing one. Throws InputError for text.
  std::vector<double> values() const;
  /// The same exactly, with 0 for a missing one.
  const Array& numbers() const;
  /// The texts, with "" for a missing one. Throws InputError for numbers.
  const std::vector<std::string>& texts() const;
  /// A cell of any type, as a file would hold it.
  std::string text_at(std::int64_t row) const;

  bool operator==(const Series&) const = default;

 private:
  template <class T>
  static Series of(std::string name, const std::vector<std::optional<T>>& cells) {
    if constexpr (std::is_arithmetic_v<T>) {
      std::vector<T> numbers;
      std::vector<bool> present;
      for (const std::optional<T>& cell : cells) {
        numbers.push_back(cell.value_or(T()));
        present.push_back(cell.has_value());
      }
      const ColumnType whole = std::same_as<T, bool> ? ColumnType::boolean : ColumnType::integer;
      return {std::move(name), std::integral<T> ? whole : ColumnType::real, numbers, present};
    } else {
      std::vector<std::string> texts;
      texts.reserve(cells.size());
      for (const std::optional<T>& cell : cells) texts.emplace_back(cell.value_or(""));
      return {std::move(name), ColumnType::text, std::move(texts)};
    }
  }
  template <class T>
  static Series of(std::string name, const std::vector<T>& cells) {
    return of(std::move(name), std::vector<std::optional<T>>(cells.begin(), cells.end()));
  }

  std::string name_;
  ColumnType type_;
  Array numbers_;
  std::vector<std::string> texts_;
  std::vector<bool> present_;
};

/// Columns of one length, whose names differ in more than case and spacing.
class DataFrame {
 public:
  /// No columns: what a party passes for a table that it does not own, and gets from a reveal of
  /// which it is no recipient.
  DataFrame() = default;
  explicit DataFrame(std::vector<Series> columns);
  DataFrame(std::initializer_list<Series> columns) : DataFrame(std::vector(columns)) {}

  const std::vector<Series>& columns() const { return columns_; }
  std::int64_t rows() const { return columns_.empty() ? 0 : columns_[0].size(); }
  /// Throws InputError if there is no column of that name.
  const Series& operator[](const std::string& name) const;

  bool operator==(const DataFrame&) const = default;

 private:
  std::vector<Series> columns_;
};

/// With a header. A text that a spreadsheet would run as a formula gets an apostrophe in front.
std::string to_csv(const DataFrame& frame);
/// Prints the cells in aligned columns.
std::ostream& operator<<(std::ostream& out, const DataFrame& frame);

}  // namespace mpc
