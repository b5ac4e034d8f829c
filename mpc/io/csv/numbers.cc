#include "mpc/io/csv/numbers.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <system_error>

#include "mpc/io/names.h"

namespace mpc {
namespace {

constexpr std::array<std::string_view, 16> missing_words{
    "",  "na", "n/a", "n.a.", "nan",  "-nan", "null",    "none",
    "-", "--", "?",   ".",    "#n/a", "<na>", "missing", "\\n"};

// A space, a no-break space, a thin space, a narrow no-break space and two apostrophes.
constexpr std::array<std::string_view, 6> group_marks{" ",      "\u00A0", "\u2009",
                                                      "\u202F", "'",      "\u2019"};

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// Takes a sign if there is one, and returns whether it was a minus.
bool take_sign(std::string_view& text) {
  return !take(text, "+") && (take(text, "-") || take(text, "\u2212"));
}

std::string_view take_digits(std::string_view& text) {
  std::size_t size = 0;
  while (size < text.size() && text[size] >= '0' && text[size] <= '9') ++size;
  const std::string_view digits(text.data(), size);
  text.remove_prefix(size);
  return digits;
}

std::string_view leading_group_mark(std::string_view text, char decimal_mark) {
  if (text.empty() || text.front() == decimal_mark) return {};
  if (text.front() == '.' || text.front() == ',') return text.substr(0, 1);
  for (const std::string_view mark : group_marks) {
    if (text.starts_with(mark)) return mark;
  }
  return {};
}

}  // namespace

bool is_missing(std::string_view cell) {
  cell = trimmed(cell);
  return cell.size() <= 8 && std::ranges::count(missing_words, name_key(cell)) > 0;
}

bool is_infinite(std::string_view cell) {
  cell = trimmed(cell);
  take_sign(cell);
  return same_name(cell, "inf") || same_name(cell, "infinity") || cell == "\u221E";
}

bool Decimal::read(std::string_view cell, char mark) {
  std::string_view text = trimmed(cell);
  negative_ = take_sign(text);
  exponent_ = 0;
  if (!read_whole_part(text, mark)) return false;
  if (take(text, {&mark, 1})) {
    const std::string_view fraction = take_digits(text);
    digits_ += fraction;
    exponent_ = -std::ssize(fraction);
  }
  return !digits_.empty() && read_exponent(text) && text.empty();
}

// Groups are 1,234,567 or, as in India, 12,34,567. Anything else, such as a date, is no number.
bool Decimal::read_whole_part(std::string_view& text, char mark) {
  digits_ = take_digits(text);
  const std::string_view separator = leading_group_mark(text, mark);
  if (separator.empty()) return true;
  const std::size_t first = digits_.size();
  if (first == 0 || first > 3 || digits_.front() == '0') return false;
  std::size_t middle = 0;
  while (take(text, separator)) {
    const std::string_view group = take_digits(text);
    digits_ += group;
    if (!text.starts_with(separator)) return group.size() == 3;
    if (middle == 0) middle = separator == "," && first <= 2 && group.size() == 2 ? 2 : 3;
    if (group.size() != middle) return false;
  }
  return false;
}

bool Decimal::read_exponent(std::string_view& text) {
  if (!take(text, "e") && !take(text, "E")) return true;
  const bool negative = take_sign(text);
  const std::string_view digits = take_digits(text);
  // Any exponent past this cap overflows or vanishes just as the cap does.
  constexpr std::int64_t cap = 1'000'000'000;
  std::int64_t size = 0;
  for (const char digit : digits) size = std::min(size * 10 + (digit - '0'), cap);
  exponent_ += negative ? -size : size;
  return !digits.empty();
}

std::optional<double> Decimal::real() const {
  // A double's nearest decimal neighbours differ within this many digits.
  constexpr std::size_t decisive_digits = 770;
  const std::string_view digits =
      std::string_view(digits_).substr(std::min(digits_.find_first_not_of('0'), digits_.size()));
  if (digits.empty()) return 0.0;
  const std::size_t kept = std::min(digits.size(), decisive_digits);
  std::array<char, decisive_digits + 24> text;
  char* end = std::copy_n(digits.data(), kept, text.data());
  *end++ = 'e';
  const auto dropped = static_cast<std::int64_t>(digits.size() - kept);
  end = std::to_chars(end, text.data() + text.size(), exponent_ + dropped).ptr;

  double value = 0;
  const bool fits = std::from_chars(text.data(), end, value).ec == std::errc();
  if (!fits && exponent_ + std::ssize(digits) > 0) return std::nullopt;
  return negative_ ? -value : value;
}

std::optional<std::int64_t> Decimal::integer() const {
  const std::size_t last = digits_.find_last_not_of('0');
  if (last == std::string::npos) return 0;
  std::int64_t zeros = exponent_ + static_cast<std::int64_t>(digits_.size() - 1 - last);
  if (zeros < 0) return std::nullopt;
  std::uint64_t size = 0;
  if (std::from_chars(digits_.data(), digits_.data() + last + 1, size).ec != std::errc()) {
    return std::nullopt;
  }
  const std::uint64_t largest = (std::uint64_t{1} << 63) - (negative_ ? 0 : 1);
  for (; zeros > 0 && size <= largest / 10; --zeros) size *= 10;
  if (zeros > 0 || size > largest) return std::nullopt;
  return static_cast<std::int64_t>(negative_ ? 0 - size : size);
}

std::string Decimal::canonical() const {
  const std::size_t first = digits_.find_first_not_of('0');
  if (first == std::string::npos) return "0";
  const std::size_t end = digits_.find_last_not_of('0') + 1;
  const std::int64_t zeros = exponent_ + static_cast<std::int64_t>(digits_.size() - end);
  if (const std::optional<double> value = real(); value && zeros < 0)
    return fmt::format("{}", *value);
  return fmt::format("{}{}E{}", negative_ ? "-" : "", digits_.substr(first, end - first), zeros);
}

bool is_number(std::string_view cell) {
  Decimal number;
  return number.read(cell, '.') || number.read(cell, ',');
}

}  // namespace mpc
