#include "cli/loss_plot.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace mpc::cli {
namespace {

constexpr std::size_t plot_rows = 9;
constexpr int label_width = 10;

// Character cells, each a grid of dots: 2 by 4 in Braille, or a single star.
class Canvas {
 public:
  Canvas(std::size_t columns, bool braille)
      : across_(braille ? 2 : 1),
        down_(braille ? 4 : 1),
        cells_(plot_rows, std::vector<unsigned>(columns)) {}

  std::size_t width() const { return cells_.front().size() * across_; }
  std::size_t height() const { return plot_rows * down_; }

  void set(std::size_t x, std::size_t y) {
    constexpr std::array<std::array<unsigned, 2>, 4> dot_bits{
        {{0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}}};
    cells_.at(y / down_).at(x / across_) |= dot_bits.at(y % down_).at(x % across_);
  }

  std::string row(std::size_t index) const {
    std::string text;
    for (const unsigned dots : cells_.at(index)) {
      if (dots == 0) {
        text += ' ';
      } else if (down_ == 1) {
        text += '*';
      } else {  // U+2800 + dots, in UTF-8.
        text += {'\xe2', static_cast<char>(0xa0U | dots >> 6U),
                 static_cast<char>(0x80U | (dots & 0x3fU))};
      }
    }
    return text.substr(0, text.find_last_not_of(' ') + 1);
  }

 private:
  std::size_t across_;
  std::size_t down_;
  std::vector<std::vector<unsigned>> cells_;
};

// Joins the points, the highest at the top and the lowest at the bottom.
void draw_curve(Canvas& canvas, const std::vector<double>& heights) {
  const auto [low, high] = std::ranges::minmax(heights);
  const auto y_at = [&heights, &canvas, top = high, range = high - low](std::size_t x) {
    const double step =
        static_cast<double>(x * (heights.size() - 1)) / static_cast<double>(canvas.width() - 1);
    const std::size_t before = std::min(static_cast<std::size_t>(step), heights.size() - 2);
    const double height =
        std::lerp(heights[before], heights[before + 1], step - static_cast<double>(before));
    const double depth = range > 0 ? (top - height) / range : 1;
    return static_cast<std::size_t>(std::lround(depth * static_cast<double>(canvas.height() - 1)));
  };
  for (std::size_t x = 0; x < canvas.width(); ++x) {
    const std::size_t from = y_at(x);
    const std::size_t to = y_at(std::min(x + 1, canvas.width() - 1));
    canvas.set(x, from);
    for (std::size_t y = std::min(from, to) + 1; y < std::max(from, to); ++y) canvas.set(x, y);
  }
}

}  // namespace

std::string plot_loss(const Terminal& terminal, std::span<const double> losses,
                      std::string_view title) {
  const auto [low, high] = std::ranges::minmax(losses);
  const bool logarithmic = low > 0 && high > 100 * low;
  std::vector<double> heights(losses.begin(), losses.end());
  if (logarithmic) {
    for (double& height : heights) height = std::log(height);
  }
  const int columns = std::clamp(terminal.width - label_width - 4, 16, 64);
  Canvas canvas(static_cast<std::size_t>(columns), terminal.unicode);
  draw_curve(canvas, heights);

  std::string text = styled(terminal, Style::bold, title);
  text += logarithmic ? " (log scale)\n" : "\n";
  for (std::size_t row = 0; row < plot_rows; ++row) {
    std::string axis = fmt::format("{:{}} {}", "", label_width, terminal.unicode ? "│" : "|");
    if (row % (plot_rows / 2) == 0) {
      const double depth = static_cast<double>(row) / (plot_rows - 1);
      const double tick =
          logarithmic ? high * std::pow(low / high, depth) : std::lerp(high, low, depth);
      axis = fmt::format("{:{}.4g} {}", tick, label_width, terminal.unicode ? "┤" : "+");
    }
    text += styled(terminal, Style::dim, axis) + styled(terminal, Style::accent, canvas.row(row));
    text += '\n';
  }
  const std::string rule = terminal.unicode ? fmt::format("└{:─<{}}", "", columns)
                                            : fmt::format("+{:-<{}}", "", columns);
  return text +
         styled(terminal, Style::dim,
                fmt::format("{0:{1}} {2}\n{0:{1}}  0{3:>{4}}", "", label_width, rule,
                            losses.size() - 1, columns - 1)) +
         '\n';
}

}  // namespace mpc::cli
