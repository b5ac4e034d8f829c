#include "mpc/io/csv/records.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "mpc/io/names.h"
#include "tercet/error.h"

namespace mpc {

RecordReader::RecordReader(std::string path, char separator)
    : file_(std::move(path)), separator_(separator) {}

bool RecordReader::next(Record& record) {
  record.text_.clear();
  record.ends_.clear();
  record.line_ = line_;
  record.quoted_ = false;
  record.misquoted_cell_ = 0;
  if (line_ > max_lines && (empty_lines_ > 0 || more())) {
    throw LimitError(fmt::format("{} has more than {} lines; split it", path(), max_lines));
  }
  if (empty_lines_ > 0) {
    --empty_lines_;
    ++line_;
    record.ends_.push_back(0);
    return true;
  }
  if (!more()) return false;
  do {
    if (record.size() == max_columns) {
      throw LimitError(fmt::format("{}, line {}: more than {} columns; leave out those not needed",
                                   path(), record.line(), max_columns));
    }
    read_cell(record);
    record.ends_.push_back(record.text_.size());
  } while (accept_separator());
  end_line();
  return true;
}

bool RecordReader::more() {
  if (rest_.empty()) rest_ = file_.read();
  return !rest_.empty();
}

bool RecordReader::accept(char byte) {
  if (!more() || rest_.front() != byte) return false;
  rest_.remove_prefix(1);
  return true;
}

void RecordReader::skip_padding() {
  while (accept(' ') || (separator_ != '\t' && accept('\t'))) {
  }
}

// Spaces at the end of a line start no cell, which would hide that the row is short of one.
bool RecordReader::accept_separator() {
  if (separator_ != ' ') return accept(separator_);
  skip_padding();
  return more() && rest_.front() != '\n' && rest_.front() != '\r';
}

void RecordReader::read_cell(Record& record) {
  skip_padding();
  if (!accept('"')) return read_bare(record);
  read_quoted(record);
  const std::size_t closed = record.bytes();
  read_bare(record);
  if (record.bytes() > closed) record.misquoted_cell_ = record.size() + 1;
}

void RecordReader::read_quoted(Record& record) {
  record.quoted_ = true;
  char previous = '"';
  while (more()) {
    const std::string_view run = rest_.substr(0, rest_.find('"'));
    for (const char byte : run) {
      if (byte == '\r' || (byte == '\n' && previous != '\r')) ++line_;
      previous = byte;
    }
    record.text_ += run;
    rest_.remove_prefix(run.size());
    check_size(record, true);
    if (rest_.empty()) continue;
    rest_.remove_prefix(1);
    if (!accept('"')) return;
    record.text_ += previous = '"';
  }
  throw InputError(
      fmt::format("{}: a quote is never closed; close it or remove it", place(record)));
}

void RecordReader::read_bare(Record& record) {
  const std::size_t start = record.bytes();
  const char also = separator_ == ' ' ? '\t' : separator_;
  while (more()) {
    std::size_t size = 0;
    while (size < rest_.size() && rest_[size] != separator_ && rest_[size] != also &&
           rest_[size] != '\n' && rest_[size] != '\r') {
      ++size;
    }
    record.text_.append(rest_.data(), size);
    rest_.remove_prefix(size);
    check_size(record, false);
    if (!rest_.empty()) break;
  }
  const std::string_view padded(record.text_.data() + start, record.bytes() - start);
  const std::string_view text = trimmed(padded);
  if (text.size() < padded.size()) record.text_.replace(start, padded.size(), std::string(text));
}

void RecordReader::check_size(const Record& record, bool in_quotes) const {
  const std::size_t start = record.ends_.empty() ? 0 : record.ends_.back();
  if (record.bytes() - start > max_cell_bytes) {
    throw LimitError(fmt::format("{}: the cell is longer than {} bytes; {}", place(record),
                                 max_cell_bytes,
                                 in_quotes ? "close its quote, or shorten it" : "shorten it"));
  }
  if (record.bytes() > max_row_bytes) {
    throw LimitError(
        fmt::format("{}, line {}: the row is longer than {} bytes; leave out its long cells",
                    path(), record.line(), max_row_bytes));
  }
}

// CR CR LF is one line end: it is what CR LF becomes when written in text mode on Windows.
void RecordReader::end_line() {
  std::int64_t returns = 0;
  while (accept('\r')) ++returns;
  const bool feed = accept('\n');
  empty_lines_ = std::max<std::int64_t>(returns - (feed ? 2 : 1), 0);
  ++line_;
}

std::string RecordReader::place(const Record& record) const {
  return fmt::format("{}, line {}, column {}", path(), record.line(), record.size() + 1);
}

}  // namespace mpc
