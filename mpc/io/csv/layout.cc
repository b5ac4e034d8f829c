#include "mpc/io/csv/layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "mpc/io/csv/numbers.h"
#include "mpc/io/csv/records.h"
#include "mpc/io/names.h"
#include "tercet/error.h"

namespace mpc {
namespace {

constexpr std::string_view separators = ",;\t|";
constexpr std::size_t sample_rows = 200;
constexpr std::size_t sample_bytes = 1 << 20;

// What matters here about a record that holds any text.
struct Outline {
  std::int64_t line = 0;
  bool after_blank = false;
  bool comment = false;
  std::size_t cells = 0;
  std::size_t filled = 0;
  // The cells up to the last filled one.
  std::size_t extent = 0;
  std::size_t numbers = 0;
  // Whether it has a number, or nothing but stand-ins for numbers, and so cannot be the header.
  bool data = false;
};

Outline outline(const Record& record, bool after_blank) {
  Outline row{record.line(), after_blank, record[0].starts_with('#'), record.size()};
  bool words = false;
  for (std::size_t i = 0; i < record.size(); ++i) {
    if (record[i].empty()) continue;
    ++row.filled;
    row.extent = i + 1;
    if (is_number(record[i])) {
      ++row.numbers;
    } else if (!is_missing(record[i]) && !is_infinite(record[i])) {
      words = true;
    }
  }
  row.data = row.numbers > 0 || !words;
  return row;
}

// The first rows of a file as one separator splits them.
struct Sample {
  char separator = no_separator;
  std::vector<Outline> rows;
  // What cut the sample short. It may only show that the separator is wrong.
  std::exception_ptr error;
  // The commonest number of filled cells in a row.
  std::size_t width = 0;
  std::size_t header = 0;
};

std::size_t commonest_width(const std::vector<Outline>& rows) {
  std::map<std::size_t, std::size_t> counts;
  std::size_t width = 0;
  for (const Outline& row : rows) {
    const std::size_t count = ++counts[row.filled];
    if (count >= counts[width]) width = row.filled;
  }
  return width;
}

// A title is a comment, or is much narrower than the table, or has a blank line below it. Spaces
// split a title into any number of cells.
std::size_t find_header(const std::vector<Outline>& rows, std::size_t width, char separator) {
  std::size_t header = 0;
  while (header + 1 < rows.size()) {
    const Outline& row = rows[header];
    const Outline& next = rows[header + 1];
    const bool narrow = 2 * row.filled <= width || (row.filled < width && next.after_blank);
    const bool prose = separator == ' ' && 2 * row.numbers < row.filled && row.filled != width;
    if (!row.comment && !narrow && !prose) break;
    ++header;
  }
  // Numbers straight below a would-be title make it the header, however badly it fits.
  if (rows[header].data) return header > 0 && !rows[header - 1].data ? header - 1 : header;

  // Only the numbers below it tell a header from a title that is as wide as the table.
  std::size_t last = header;
  while (last + 1 < rows.size() && !rows[last + 1].data) ++last;
  const bool above_numbers =
      last + 1 < rows.size() && 2 * rows[last + 1].numbers > rows[last + 1].filled;
  return above_numbers && rows[last].after_blank ? last : header;
}

Sample take_sample(const std::string& path, char separator, std::int64_t first_line) {
  Sample sample;
  sample.separator = separator;
  try {
    RecordReader reader(path, separator);
    bool after_blank = false;
    std::size_t bytes = 0;
    for (Record record; sample.rows.size() < sample_rows && reader.next(record);) {
      if (record.line() < first_line) continue;
      if (record.bytes() > 0) sample.rows.push_back(outline(record, after_blank));
      after_blank = record.bytes() == 0;
      bytes += record.bytes();
      if (bytes > sample_bytes && sample.rows.size() > 8) break;
    }
  } catch (const Error&) {
    sample.error = std::current_exception();
  }
  if (!sample.rows.empty()) {
    sample.width = commonest_width(sample.rows);
    sample.header = find_header(sample.rows, sample.width, separator);
  }
  return sample;
}

// The share of the rows that fit the header, and then the share of their cells that are numbers.
// Nothing, unless the separator splits the header.
std::optional<std::pair<double, double>> fit(const Sample& sample) {
  if (sample.rows.empty()) return std::nullopt;
  const Outline& header = sample.rows[sample.header];
  if (header.cells < 2 || header.data) return std::nullopt;
  double rows = 0;
  double fitting = 0;
  double filled = 0;
  double numbers = 0;
  for (std::size_t i = sample.header + 1; i < sample.rows.size(); ++i) {
    const Outline& row = sample.rows[i];
    rows += 1;
    fitting += row.cells >= header.extent && row.extent <= header.extent ? 1 : 0;
    filled += static_cast<double>(row.filled);
    numbers += static_cast<double>(row.numbers);
  }
  return std::pair(fitting / std::max(rows, 1.0), numbers / std::max(filled, 1.0));
}

bool can_separate(char byte) {
  return static_cast<unsigned char>(byte) < 0x80 && byte != '"' && byte != '\r' && byte != '\n';
}

// Excel's way to state the separator: a first line such as "sep=;".
std::optional<char> stated_separator(const std::string& path) {
  TextFile file(path);
  std::string_view line = file.read();
  if (line.starts_with('"')) line.remove_prefix(1);
  if (line.size() < 6 || !same_name(line.substr(0, 4), "sep=")) return std::nullopt;
  if (!can_separate(line[4])) {
    throw InputError(
        fmt::format("{}, line 1: sep= needs one plain character, as in sep=; or sep=,", path));
  }
  return line[4];
}

// Spaces also come within names, texts and numbers. So they separate only if that yields numbers,
// and suits the file better than `rival`.
bool spaces_separate(const std::string& path, const Sample& spaced, const Sample& rival) {
  // Between tabs, a run of two is an empty cell.
  if (!fit(spaced) || (fit(rival) && rival.separator == '\t')) return false;
  const Outline& header = spaced.rows[spaced.header];
  if (!fit(rival) && header.comment && spaced.width > 1 && header.filled == spaced.width + 1) {
    throw InputError(
        fmt::format("{}, line {}: this may be a comment or the columns' names; remove the #, or "
                    "add a line of names",
                    path, header.line));
  }
  const auto [fitting, numbers] = fit(spaced).value();
  if (fitting <= 0.5 || numbers == 0 || (fit(rival) && fit(rival)->first >= fitting)) return false;
  const Sample whole = take_sample(path, no_separator, header.line + 1);
  if (!std::ranges::all_of(whole.rows, &Outline::data)) return true;
  if (fitting < 1) return false;
  throw InputError(
      fmt::format("{} may have one column, with spaces between its thousands, or several; say "
                  "which with `separator` none or `separator` space",
                  path));
}

Sample choose_sample(const std::string& path, std::optional<char> given) {
  if (given && !can_separate(*given)) {
    throw InputError(fmt::format(
        "{}: `separator` must be an ASCII character other than a quote or a line end", path));
  }
  if (const std::optional<char> stated = stated_separator(path)) {
    if (!given || given == stated) return take_sample(path, *stated, 2);
    throw InputError(fmt::format(
        "{}, line 1: the file says that {:?} is between its cells; leave out `separator`", path,
        *stated));
  }
  if (given) return take_sample(path, *given, 1);
  std::vector<Sample> samples;
  for (const char separator : separators) samples.push_back(take_sample(path, separator, 1));
  std::ranges::stable_sort(samples, std::ranges::greater(), fit);
  if (Sample spaced = take_sample(path, ' ', 1); spaces_separate(path, spaced, samples[0]))
    return spaced;
  if (fit(samples[0])) {
    if (fit(samples[0]) > fit(samples[1]) || samples[0].rows.size() == samples[0].header + 1) {
      return samples[0];
    }
    throw InputError(
        fmt::format("{} reads equally well with {:?} and with {:?} between its cells; say which "
                    "with `separator`",
                    path, samples[0].separator, samples[1].separator));
  }
  for (const Sample& sample : samples) {
    if (sample.error) std::rethrow_exception(sample.error);
  }
  // No separator splits a header. Either there is one column, whose commas are part of its numbers,
  // or the header is wrong, which the separator that splits the rows shows best.
  Sample whole = take_sample(path, no_separator, 1);
  const Sample& widest = *std::ranges::max_element(samples, {}, &Sample::width);
  const auto whole_numbers = std::ranges::count(whole.rows, std::size_t{1}, &Outline::numbers);
  if (widest.width > 1 && 2 * whole_numbers < std::ssize(whole.rows)) return widest;
  return whole;
}

// In one column, a word between the first line and the numbers may be the header or a bad value.
// Taking it for the header would shift every row.
void refuse_second_header(const std::string& path, const Sample& sample) {
  const auto header = sample.rows.begin() + static_cast<std::ptrdiff_t>(sample.header);
  const auto body = std::find_if(header, sample.rows.end(), [](auto& row) { return row.data; });
  if (body - header < 2 || body - header > 4 || body == sample.rows.end()) return;
  if (!std::all_of(body, sample.rows.end(), [](auto& row) { return row.data; })) return;
  throw InputError(
      fmt::format("{}, line {}, column 1: this is either the header, below a title, or a row that "
                  "is not a number; put a blank line below the title, or correct the row",
                  path, (body - 1)->line));
}

}  // namespace

Layout detect_layout(const std::string& path, std::optional<char> separator) {
  const Sample sample = choose_sample(path, separator);
  if (sample.rows.empty()) {
    if (sample.error) std::rethrow_exception(sample.error);
    throw InputError(fmt::format("{} is empty; it needs a header and at least one row", path));
  }
  const Outline& header = sample.rows[sample.header];
  if (header.data) {
    throw InputError(
        fmt::format("{} has no header: line {} holds numbers or missing values where column names "
                    "should be; start the table with a line of names that are not numbers",
                    path, header.line));
  }
  if (header.filled == 1) refuse_second_header(path, sample);
  return {sample.separator, header.line};
}

}  // namespace mpc
