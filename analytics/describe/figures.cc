#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "analytics/joint/categories.h"
#include "analytics/recipes/outcomes.h"
#include "mpc/io/columns/exact_sums.h"
#include "mpc/io/columns/text_columns.h"
#include "tercet/error.h"

// The caller's side of `describe`: from the words that were opened to the report's figures.
namespace mpc::analytics {
namespace {

std::optional<Figures> read_figures(std::span<const std::int64_t> words,
                                    const OrderStatistics& statistics,
                                    std::optional<int> fixed_point) {
  if (words[0] == 0) return std::nullopt;
  Figures figures{.count = words[0], .mean = mean_of(words.subspan(1, sum_limbs), words[0])};
  if (figures.count > 1) figures.deviation = deviation_of(words.first(sums_words));
  std::size_t next = sums_words;
  if (words.size() > next && words[next] == absent_word()) return figures;
  const auto value_of = [&](std::int64_t code) {
    return fixed_point ? std::ldexp(code, -*fixed_point) : from_order_code(code);
  };
  if (statistics.min) figures.min = value_of(words[next++]);
  if (statistics.max) figures.max = value_of(words[next++]);
  if (statistics.median) figures.median = mean_of(words.subspan(next), 2);
  return figures;
}

std::pair<double, std::string> sort_key_of(const Group& group) {
  return {number_in(group.value).value_or(std::numeric_limits<double>::infinity()), group.value};
}

// Rounding a value to a multiple of 2^-exact_bits shows in the sixth digit of such a figure.
bool is_tiny(const std::optional<Figures>& figures) {
  const auto tiny = [](double x) { return x != 0 && std::abs(x) < std::ldexp(1e6, -exact_bits); };
  if (!figures) return false;
  const double deviation = figures->deviation.value_or(0);
  const double size =
      std::max(std::abs(figures->min.value_or(0)), std::abs(figures->max.value_or(0)));
  return (tiny(figures->mean) && deviation < 1e-14) || tiny(deviation) || tiny(size) ||
         tiny(figures->median.value_or(0));
}

void add_warnings(DescribeReport& report) {
  Categories values(report.groups.size());
  std::ranges::transform(report.groups, values.begin(), &Group::value);
  if (const auto warning = spelling_warning(report.by.value_or(""), values)) {
    report.warnings.push_back(*warning);
  }
  for (std::size_t j = 0; j < report.columns.size(); ++j) {
    const auto in_group = [&](const Group& group) { return is_tiny(group.figures[j]); };
    if (!is_tiny(report.whole[j]) && std::ranges::none_of(report.groups, in_group)) continue;
    report.warnings.push_back(fmt::format(
        "the column '{}' has figures so small that an error of up to {:.0e} matters; use a smaller "
        "unit",
        report.columns[j], std::ldexp(1.0, -exact_bits)));
  }
}

}  // namespace

DescribeReport report_of(const DescribeOutcome& outcome) {
  DescribeReport report = outcome.report;
  const auto [min, max, median] = report.statistics;
  const std::size_t width = sums_words + (min ? 1 : 0) + (max ? 1 : 0) + (median ? sum_limbs : 0);
  const std::size_t slots = outcome.labels.size() / text_words;
  if (outcome.words.size() != report.columns.size() * (1 + slots) * width) {
    throw InputError("the result does not hold every figure; fetch it again from every party");
  }
  const auto row_of = [&](std::size_t row) {
    FigureRow figures;
    for (std::size_t j = 0; j < report.columns.size(); ++j) {
      figures.push_back(
          read_figures(std::span(outcome.words).subspan((j * (1 + slots) + row) * width, width),
                       report.statistics,
                       outcome.fixed_point.empty() ? std::nullopt : outcome.fixed_point.at(j)));
    }
    return figures;
  };
  report.whole = row_of(0);
  for (std::size_t slot = 0; slot < slots; ++slot) {
    std::string value =
        unpack_text(std::span(outcome.labels).subspan(slot * text_words, text_words));
    if (!value.empty()) report.groups.push_back({std::move(value), row_of(1 + slot)});
  }
  std::ranges::sort(report.groups, {}, sort_key_of);
  add_warnings(report);
  return report;
}

}  // namespace mpc::analytics
