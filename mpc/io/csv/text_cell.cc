#include "mpc/io/csv/text_cell.h"

namespace mpc {

// Quotes keep a text in its cell, whichever separator the reader assumes. They do not stop a
// spreadsheet from running it, but an apostrophe in front does.
std::string text_cell(const std::string& text) {
  const bool formula = text.find_first_of("=+-@\t\r") == 0;
  const bool digits =
      text.find_first_not_of("0123456789", text.starts_with('-') ? 1 : 0) == std::string::npos;
  if (digits || (!formula && text.find_first_of(",;\t\"\r\n") == std::string::npos)) return text;
  std::string cell = formula ? "\"'" : "\"";
  for (const char byte : text) cell.append(byte == '"' ? 2 : 1, byte);
  return cell + '"';
}

}  // namespace mpc
