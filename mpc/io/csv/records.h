#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "mpc/io/csv/text_file.h"

namespace mpc {

/// Input past one of these is a LimitError, as soon as it is met.
inline constexpr std::size_t max_cell_bytes = 1 << 20;
inline constexpr std::size_t max_row_bytes = 1 << 24;
inline constexpr std::size_t max_columns = 1 << 16;
inline constexpr std::int64_t max_lines = 100'000'000;

/// The separator of a file with one column. No text holds it.
inline constexpr char no_separator = '\0';

/// The cells of one line, or of several if a quoted cell spans them.
class Record {
 public:
  std::size_t size() const { return ends_.size(); }
  /// A cell's text, without its quotes or the padding outside them.
  std::string_view operator[](std::size_t cell) const {
    const std::size_t start = cell == 0 ? 0 : ends_[cell - 1];
    return {text_.data() + start, ends_[cell] - start};
  }
  /// The length of all cells together.
  std::size_t bytes() const { return text_.size(); }
  /// The line of the file on which the record starts, from 1.
  std::int64_t line() const { return line_; }
  /// Whether every cell is empty. A lone "" is not blank: it is how one missing value is written.
  bool blank() const { return text_.empty() && !(quoted_ && size() == 1); }
  /// The number, from 1, of a cell in which text follows the closing quote, or 0.
  std::size_t misquoted_cell() const { return misquoted_cell_; }

 private:
  friend class RecordReader;

  std::string text_;
  std::vector<std::size_t> ends_;
  std::int64_t line_ = 0;
  bool quoted_ = false;
  std::size_t misquoted_cell_ = 0;
};

/// Splits a text file into records as RFC 4180 says, with any separator and any line end. A space
/// as the separator stands for any run of spaces and tabs.
class RecordReader {
 public:
  RecordReader(std::string path, char separator);
  // `rest_` points into `file_`.
  RecordReader(const RecordReader&) = delete;
  RecordReader& operator=(const RecordReader&) = delete;

  const TextFile& file() const { return file_; }
  const std::string& path() const { return file_.path(); }

  /// Overwrites `record` with the next one, or returns false at the end of the file.
  bool next(Record& record);

 private:
  bool more();
  bool accept(char byte);
  void skip_padding();
  bool accept_separator();
  void read_cell(Record& record);
  void read_quoted(Record& record);
  void read_bare(Record& record);
  void check_size(const Record& record, bool in_quotes) const;
  void end_line();
  std::string place(const Record& record) const;

  TextFile file_;
  char separator_;
  std::string_view rest_;
  std::int64_t line_ = 1;
  // Further lines that the last line end turned out to hold.
  std::int64_t empty_lines_ = 0;
};

}  // namespace mpc
