#include "mpc/io/columns/canonical_text.h"

#include <fmt/format.h>

#include <charconv>
#include <chrono>
#include <cstdint>
#include <string_view>

#include "mpc/io/csv/numbers.h"

namespace mpc {
namespace {

constexpr std::int64_t seconds_in_a_day = 86'400;

// Reads a text from its start. Once something that is required is not there, it has failed for
// good.
class TimeScanner {
 public:
  explicit TimeScanner(std::string_view text) : rest_(text) {}

  bool at_end() const { return rest_.empty(); }
  bool read_all() const { return at_end() && !failed_; }

  bool take(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }
  void require(std::string_view word) { failed_ = failed_ || !take(word); }

  std::string_view digits() {
    const std::string_view found = rest_.substr(0, rest_.find_first_not_of("0123456789"));
    rest_.remove_prefix(found.size());
    failed_ = failed_ || found.empty();
    return found;
  }
  int number(int most) {
    const std::string_view found = digits();
    int value = most + 1;
    std::from_chars(found.data(), found.data() + found.size(), value);
    failed_ = failed_ || value > most;
    return value;
  }

  // Hours and minutes, in seconds.
  std::int64_t minutes() {
    const std::int64_t hours = number(23);
    require(":");
    return 60 * (60 * hours + number(59));
  }
  // The whole seconds of a time of day, and the digits of their fraction.
  std::pair<std::int64_t, std::string_view> clock() {
    std::int64_t seconds = minutes();
    if (take(":")) seconds += number(59);
    const std::string_view fraction = take(".") ? digits() : "";
    return {seconds, fraction.substr(0, fraction.find_last_not_of('0') + 1)};
  }

 private:
  std::string_view rest_;
  bool failed_ = false;
};

std::optional<std::string> canonical_moment(TimeScanner text) {
  const std::chrono::year year(text.number(9999));
  text.require("-");
  const int month = text.number(12);
  text.require("-");
  const std::chrono::year_month_day date = year / month / text.number(31);
  auto [seconds, fraction] =
      text.take("T") || text.take(" ") ? text.clock() : std::pair<std::int64_t, std::string_view>();
  const bool zoned = !text.at_end();
  if (text.take("+")) {
    seconds -= text.minutes();
  } else if (text.take("-")) {
    seconds += text.minutes();
  } else if (zoned) {
    text.require("Z");
  }
  if (!text.read_all() || !date.ok()) return std::nullopt;
  seconds += std::chrono::sys_days(date).time_since_epoch().count() * seconds_in_a_day;
  return fmt::format(" at {}.{}{}", seconds, fraction, zoned ? " UTC" : "");
}

// "1 day, 0:30:00" or "1 days 00:30:00". Only the days can be negative.
std::optional<std::string> canonical_duration(TimeScanner text, bool has_days) {
  std::int64_t days = 0;
  if (has_days) {
    const int sign = text.take("-") ? -1 : 1;
    days = std::int64_t{sign} * text.number(999'999'999);
    text.require(" day");
    for (const char* filler : {"s", ",", " ", "+"}) text.take(filler);
  }
  const auto [seconds, fraction] =
      has_days && text.at_end() ? std::pair<std::int64_t, std::string_view>() : text.clock();
  if (!text.read_all()) return std::nullopt;
  return fmt::format(" for {}.{}", days * seconds_in_a_day + seconds, fraction);
}

}  // namespace

// Each starts with a space, as no cell does.
std::optional<std::string> canonical_time(const std::string& text) {
  if (std::optional<std::string> moment = canonical_moment(TimeScanner(text))) return moment;
  return canonical_duration(TimeScanner(text), text.find(" day") != std::string::npos);
}

std::string canonical_text(const std::string& text) {
  if (Decimal number; number.read(text, '.')) return number.canonical();
  return canonical_time(text).value_or(text);
}

}  // namespace mpc
