#include "cli/progress_bar.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

namespace mpc::cli {
namespace {

constexpr std::string_view erase_line = "\r\x1b[K";

std::string repeated(std::string_view piece, int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += piece;
  return text;
}

std::string draw(const Terminal& terminal, std::string_view activity, double fraction) {
  // A line that wraps could not be redrawn.
  const int width = std::clamp(terminal.width - 18, 0, 40);
  const int filled = static_cast<int>(fraction * width);
  return fmt::format(
      "{}{:<10} {}{} {:3.0f}%", erase_line, activity,
      styled(terminal, Style::accent, repeated(terminal.unicode ? "━" : "#", filled)),
      styled(terminal, Style::dim, repeated(terminal.unicode ? "─" : "-", width - filled)),
      100 * fraction);
}

}  // namespace

ProgressBar::ProgressBar() : terminal_(detect_terminal(STDERR_FILENO)) {}

ProgressBar::~ProgressBar() {
  if (terminal_.interactive) write_note(erase_line);
}

void ProgressBar::show(std::string_view activity, double fraction) {
  std::string text = terminal_.interactive ? draw(terminal_, activity, fraction)
                                           : fmt::format("{}...\n", activity);
  if (text != shown_) write_note(text);
  shown_ = std::move(text);
}

}  // namespace mpc::cli
