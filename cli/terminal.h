#pragma once

#include <string>
#include <string_view>

namespace mpc::cli {

/// What an output stream can show.
struct Terminal {
  /// A person is watching, and a line can be redrawn.
  bool interactive = false;
  bool color = false;
  bool unicode = false;
  int width = 80;
};

/// Looks at a file descriptor, the locale variables, TERM and NO_COLOR.
Terminal detect_terminal(int descriptor);

/// The values are those of the terminal's escape codes.
enum class Style : char { bold = 1, dim = 2, accent = 36 };

/// `text` in a style, if the terminal has colour.
std::string styled(const Terminal& terminal, Style style, std::string_view text);

/// Writes to standard output now. Throws Error if that fails.
void write_result(std::string_view text);

/// Writes to standard error, where a failure has nowhere to be reported.
void write_note(std::string_view text) noexcept;

/// Makes a broken pipe a failed write, and occupies any closed standard descriptor, which a party's
/// socket would otherwise take over.
void prepare_standard_streams();

}  // namespace mpc::cli
