#include "mpc/io/csv/decimal_marks.h"

#include <fmt/format.h>

#include <set>
#include <string>

#include "tercet/error.h"

namespace mpc {
namespace {

char other(char mark) { return mark == '.' ? ',' : '.'; }

// The first point or comma of a cell.
std::optional<char> punctuation(std::string_view cell) {
  for (const char byte : cell) {
    if (byte == '.' || byte == ',') return byte;
  }
  return std::nullopt;
}

const char* why_not_a_number(std::string_view cell) {
  if (cell.empty()) return "is empty; fill it in or delete the row";
  if (is_missing(cell)) return "is marked as missing; fill it in or delete the row";
  if (is_infinite(cell)) return "is not finite; correct it or delete the row";
  return "is not a number; write it in digits, with no unit, or remove the column";
}

}  // namespace

DecimalMarks::DecimalMarks(TableReader& table, std::optional<char> given)
    : given_(given), evidence_(table.columns().size()) {
  Decimal number;
  while (table.next()) {
    for (std::size_t column = 0; !given && column < evidence_.size(); ++column) {
      observe(table, column, evidence_[column], number);
    }
  }
  std::set<char> shown;
  for (const Evidence& evidence : evidence_) {
    if (evidence.mark && !evidence.text) shown.insert(*evidence.mark);
  }
  for (const Evidence& evidence : evidence_) {
    if (given) {
      marks_.push_back(given);
    } else if (shown.size() > 1 && !evidence.mark && evidence.doubtful) {
      marks_.emplace_back();
    } else {
      const auto file_mark = shown.empty() ? std::nullopt : std::optional(*shown.begin());
      marks_.push_back(decide(evidence, file_mark, table.separator()));
    }
  }
}

void DecimalMarks::observe(const TableReader& table, std::size_t column, Evidence& evidence,
                           Decimal& number) {
  const std::string_view cell = table.cell(column);
  if (evidence.mark && (evidence.text || number.read(cell, *evidence.mark))) return;
  const std::optional<char> first = punctuation(cell);
  const bool point = number.read(cell, '.');
  const bool comma = first ? number.read(cell, ',') : point;
  if (!point && !comma) {
    evidence.text = evidence.text || !is_missing(cell);
  } else if (!first) {
    evidence.bare_integer = evidence.bare_integer || cell != "0";
  } else if (point && comma) {
    evidence.mixed = evidence.mixed || (evidence.doubtful && evidence.doubtful != first);
    evidence.doubtful = first;
    evidence.doubtful_ends_in_zero = evidence.doubtful_ends_in_zero || cell.ends_with('0');
  } else if (!evidence.mark) {
    evidence.mark = point ? '.' : ',';
    evidence.line = table.line();
  }
}

std::optional<char> DecimalMarks::decide(const Evidence& evidence, std::optional<char> file_mark,
                                         char separator) {
  if (evidence.mark) return evidence.mark;
  if (!evidence.doubtful) return '.';
  if (evidence.mixed) return file_mark;
  // A program writes decimals to a fixed length or drops their last zeros. So it puts 987 beside
  // 1,230 only if both are whole.
  const bool grouped = evidence.bare_integer && evidence.doubtful_ends_in_zero;
  if (evidence.doubtful == ',')
    return file_mark ? file_mark : grouped ? '.' : std::optional<char>();
  // 1.234 is a plain decimal unless something points to a country that groups with points.
  if (separator == ',') return file_mark == ',' ? std::optional<char>() : '.';
  if (file_mark) return file_mark;
  if (separator == ';') return grouped ? ',' : std::optional<char>();
  return grouped ? std::optional<char>() : '.';
}

bool DecimalMarks::read(const TableReader& table, std::size_t column, Decimal& number) const {
  const std::string_view cell = table.cell(column);
  const std::optional<char> mark = marks_[column];
  return (mark || !punctuation(cell)) && number.read(cell, mark.value_or('.'));
}

void DecimalMarks::refuse(const TableReader& table, std::size_t column) const {
  const std::string_view cell = table.cell(column);
  const std::optional<char> mark = marks_[column];
  Decimal number;
  std::string problem = why_not_a_number(cell);
  if (!mark && is_number(cell)) {
    problem = fmt::format(
        "has a '{}' that may be a decimal mark or a thousands separator; say which is the "
        "decimal mark with `decimal` point or `decimal` comma",
        punctuation(cell).value_or('.'));
  } else if (given_ && is_number(cell)) {
    problem = fmt::format("has '{}' as its decimal mark, but `decimal` says '{}'; correct either",
                          other(*given_), *given_);
  } else if (mark && number.read(cell, other(*mark))) {
    problem = fmt::format("has '{}' as its decimal mark, but line {} has '{}'; use one of them",
                          other(*mark), evidence_[column].line, *mark);
  }
  throw InputError(fmt::format("{}: the cell {}", table.place(column), problem));
}

}  // namespace mpc
