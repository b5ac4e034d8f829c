#include "mpc/io/columns/text_columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "mpc/core/text_key.h"
#include "mpc/io/columns/canonical_text.h"
#include "mpc/io/csv/numbers.h"
#include "mpc/io/names.h"
#include "tercet/error.h"

namespace mpc {
namespace {

constexpr std::size_t word_bytes = max_category_bytes / text_words;

std::string canonical_cell(Cells& cells, std::size_t column) {
  const std::string_view cell = cells.token(column);
  if (is_missing(cell)) return "";
  return is_number(cell) ? cells.number(column)->canonical() : canonical_text(composed(cell));
}

Array read_keys(Cells& cells) {
  const bool canonical = cells.source().form == ColumnForm::canonical_keys;
  std::vector<std::int64_t> words;
  while (cells.next()) {
    for (std::size_t column = 0; column < cells.size(); ++column) {
      append_key(words, canonical ? canonical_cell(cells, column) : cells.text(column),
                 cells.table().rows());
    }
  }
  return {{cells.table().rows(), 3 * std::ssize(cells)}, std::move(words)};
}

Array read_firsts(ColumnSource source) {
  const std::size_t width = source.columns.size();
  if (source.total_by) source.columns.push_back(*source.total_by);
  Cells cells(source);
  const bool canonical = source.form == ColumnForm::canonical_firsts;
  std::unordered_map<std::string, std::int64_t> numbers;
  std::unordered_map<std::string, std::vector<bool>> seen;
  std::vector<std::int64_t> firsts;
  while (cells.next()) {
    const std::string key = canonical ? canonical_cell(cells, 0) : cells.text(0);
    firsts.push_back(numbers.try_emplace(key, std::ssize(numbers)).first->second);
    const std::string texts = key + '\0' + (source.total_by ? cells.text(width) : "");
    std::vector<bool>& had = seen.try_emplace(texts, width).first->second;
    for (std::size_t column = 0; column < width; ++column) {
      const bool first = !had[column] && (column == 0 || !is_missing(cells.token(column)));
      if (first) had[column] = true;
      firsts.push_back(first ? 1 : 0);
    }
  }
  return {{cells.table().rows(), 1 + static_cast<std::int64_t>(width)}, std::move(firsts)};
}

Array read_category_slots(Cells& cells, const Type& type) {
  CategoryCounter counter(1 + static_cast<std::int64_t>(type.bounds.high()));
  std::vector<std::int64_t> numbers;
  while (cells.next()) numbers.push_back(static_cast<std::int64_t>(counter.add(cells, 0)));
  const std::vector<std::int64_t> slots = counter.slots();
  for (std::int64_t& number : numbers) number = slots[number];
  return {{cells.table().rows(), 1}, std::move(numbers)};
}

// Watches the first cells of a column for what rules it out as a key.
class KeyCandidate {
 public:
  /// Whether further cells matter. The limit is enough to rule out chance, and bounds the memory.
  bool undecided() const { return possible_ && rows_ < 10'000; }
  bool could_be_key() const { return possible_ && 2 * std::ssize(hashes_) > rows_; }

  void add(const std::string& text) {
    ++rows_;
    if (is_missing(text)) return;
    Decimal number;
    const bool fraction = (number.read(text, '.') || number.read(text, ',')) &&
                          text.find_first_of(".,eE") != std::string::npos && !number.integer();
    possible_ = !fraction && hashes_.insert(text_key(text)[0]).second;
  }

 private:
  bool possible_ = true;
  std::int64_t rows_ = 0;
  std::unordered_set<std::int64_t> hashes_;
};

Array read_key_like(Cells& cells) {
  std::vector<KeyCandidate> columns(cells.size());
  while (std::ranges::any_of(columns, &KeyCandidate::undecided) && cells.next()) {
    for (std::size_t j = 0; j < columns.size(); ++j) {
      if (columns[j].undecided()) columns[j].add(cells.text(j));
    }
  }
  std::vector<std::int64_t> flags(columns.size());
  std::ranges::transform(columns, flags.begin(), &KeyCandidate::could_be_key);
  return flags;
}

bool others_complete(const Cells& cells) {
  const auto& dictionaries = cells.source().dictionaries;
  for (std::size_t column = 1; column < cells.size(); ++column) {
    const bool is_text = column < dictionaries.size() && !dictionaries[column].empty();
    if (is_text ? cells.text(column).empty() : is_missing(cells.token(column))) return false;
  }
  return true;
}

// Names the first cell whose key an earlier row has.
std::optional<std::string> first_repeat(const ColumnSource& source) {
  Cells cells(source);
  std::unordered_map<std::string, std::int64_t> rows;
  while (cells.next()) {
    if (cells.text(0).empty()) continue;
    const auto [first, added] = rows.emplace(cells.text(0), cells.table().rows());
    if (!added) return fmt::format("{}: the key is also in row {}", cells.place(0), first->second);
  }
  return std::nullopt;
}

}  // namespace

// No key starts with a space, so those of missing cells differ from all others of the column.
void append_key(std::vector<std::int64_t>& words, const std::string& text, std::int64_t row) {
  const TextKey key = text_key(text.empty() ? fmt::format(" {}", row) : text);
  words.insert(words.end(), {key[0], key[1], text.empty() ? 0 : 1});
}

void pack_category(std::span<std::int64_t> slot, const std::string& text, std::int64_t rows) {
  std::ranges::copy(text_key(text), slot.begin());
  slot[2] = rows;
  for (std::size_t i = 0; i < text.size(); ++i) {
    slot[3 + i / word_bytes] |= std::int64_t{static_cast<unsigned char>(text[i])}
                                << (8 * (i % word_bytes));
  }
}

std::string unpack_text(std::span<const std::int64_t> words) {
  std::string text;
  for (const std::int64_t word : words) {
    for (std::size_t i = 0; i < word_bytes; ++i) text += static_cast<char>(word >> (8 * i));
  }
  return text.erase(text.find_last_not_of('\0') + 1);
}

std::size_t CategoryCounter::add(const Cells& cells, std::size_t column) {
  const std::string text = cells.text(column);
  if (text.empty()) return 0;
  auto found = seen_.find(text);
  if (found == seen_.end()) {
    if (text.size() > max_category_bytes) {
      throw InputError(
          fmt::format("{}: a category has at most {} bytes; shorten it, or leave the column out",
                      cells.place(column), max_category_bytes));
    }
    if (std::ssize(seen_) + 1 >= slots_) {
      throw LimitError(fmt::format(
          "{}, column '{}' has more than {} different values, the limit for categories; if it "
          "names the rows give it as `key`, and otherwise merge some or leave it out of `columns`",
          cells.table().path(), cells.name(column), slots_ - 1));
    }
    found = seen_.emplace(text, Seen{.number = seen_.size() + 1}).first;
  }
  ++found->second.rows;
  return found->second.number;
}

bool CategoryCounter::looks_like_values() const {
  constexpr std::int64_t few = 12;
  std::int64_t rows = 0;
  std::int64_t with_digits = 0;
  for (const auto& [text, seen] : seen_) {
    rows += seen.rows;
    with_digits += text.find_first_of("0123456789") == std::string::npos ? 0 : 1;
  }
  const std::int64_t count = std::ssize(seen_);
  return count > few && (2 * count > rows || 2 * with_digits > count);
}

std::vector<std::int64_t> CategoryCounter::slots() const {
  std::vector<std::int64_t> slots(1 + seen_.size());
  std::int64_t slot = 0;
  for (const auto& [text, seen] : seen_) slots[seen.number] = ++slot;
  return slots;
}

Array CategoryCounter::table() const {
  constexpr std::int64_t width = 3 + text_words;
  std::vector<std::int64_t> words(static_cast<std::size_t>(slots_ * width));
  std::int64_t slot = 0;
  for (const auto& [text, seen] : seen_)
    pack_category(std::span(words).subspan(++slot * width, width), text, seen.rows);
  return {{slots_, width}, std::move(words)};
}

std::optional<std::string> other_spelling(const std::string& text) {
  const bool has_point = text.ends_with(".0");
  const std::string whole = text.substr(0, text.size() - (has_point ? 2 : 0));
  const std::size_t start = whole.starts_with('-') ? 1 : 0;
  if (whole.size() == start || whole.find_first_not_of("0123456789", start) != std::string::npos)
    return std::nullopt;
  return has_point ? whole : whole + ".0";
}

std::int64_t category_of(const Cells& cells, std::size_t column,
                         const std::vector<std::string>& categories) {
  const std::string text = cells.text(column);
  if (text.empty()) return -1;
  if (const auto found = std::ranges::find(categories, text); found != categories.end())
    return found - categories.begin();
  for (const std::string& wanted : {other_spelling(text).value_or(""), std::string()}) {
    const auto found = std::ranges::find(categories, wanted);
    if (found != categories.end()) return found - categories.begin();
  }
  throw InputError(
      fmt::format("{}: the category is not in the column's dictionary, where case matters; correct "
                  "it, empty the cell, or train with it in `dictionaries`",
                  cells.place(column)));
}

Array read_text_form(const ColumnSource& source, const Type& type) {
  if (source.form == ColumnForm::repeats) {
    return {{1, 1}, std::vector<std::int64_t>{first_repeat(source) ? 1 : 0}};
  }
  if (source.form == ColumnForm::distinct_keys) {
    if (const std::optional<std::string> repeat = first_repeat(source)) {
      throw InputError(fmt::format(
          "{}, but keys may repeat in only one table, which for predict is the recipient's; keep "
          "one row for each key here",
          *repeat));
    }
  }
  if (source.form == ColumnForm::firsts || source.form == ColumnForm::canonical_firsts)
    return read_firsts(source);
  Cells cells(source);
  if (source.form == ColumnForm::category_slots) return read_category_slots(cells, type);
  if (source.form == ColumnForm::key_like) return read_key_like(cells);
  if (source.form == ColumnForm::keys || source.form == ColumnForm::distinct_keys ||
      source.form == ColumnForm::canonical_keys)
    return read_keys(cells);
  if (type.shape != Shape{type.shape[0], 3 + text_words})
    throw ShapeError(fmt::format("categories need an input of {} columns", 3 + text_words));
  CategoryCounter counter(type.shape[0]);
  while (cells.next()) {
    if (others_complete(cells)) counter.add(cells, 0);
  }
  if (source.form == ColumnForm::guessed_categories && counter.looks_like_values()) {
    throw InputError(fmt::format(
        "{}, column '{}' looks like names, dates or amounts with a unit, and not like categories; "
        "write it in plain digits, leave it out of `columns`, or name it in `categorical`",
        source.path, cells.name(0)));
  }
  return counter.table();
}

Array key_likeness_of(const std::vector<double>& values) {
  KeyCandidate column;
  for (auto value = values.begin(); value != values.end() && column.undecided(); ++value) {
    column.add(fmt::format("{}", *value));
  }
  return std::vector<std::int64_t>{column.could_be_key() ? 1 : 0};
}

std::vector<std::string> read_texts(const std::string& path, const std::string& column,
                                    const CsvFormat& format) {
  const ColumnSource source{.path = path, .columns = {column}, .format = format};
  std::vector<std::string> texts;
  for (Cells cells(source); cells.next();) texts.emplace_back(cells.text(0));
  return texts;
}

}  // namespace mpc
