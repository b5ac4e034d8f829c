#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>

#include "analytics/describe/description.h"
#include "cli/commands.h"
#include "cli/json.h"
#include "cli/local_parties.h"
#include "cli/report.h"
#include "cli/terminal.h"
#include "cli/text.h"

namespace mpc::cli {
namespace {

std::string figure_table(const analytics::DescribeReport& report, const std::string& heading,
                         const analytics::FigureRow& row) {
  const auto number = [](std::optional<double> x) { return x ? fmt::format("{:.10g}", *x) : "-"; };
  std::vector<std::vector<std::string>> table{{heading, "count", "mean", "std"}};
  std::ranges::copy(names_of(report.statistics), std::back_inserter(table[0]));
  for (std::size_t j = 0; j < row.size(); ++j) {
    std::vector<std::string> cells{report.columns[j]};
    if (const std::optional<analytics::Figures>& figures = row[j]) {
      cells.insert(cells.end(), {format_count(figures->count), number(figures->mean),
                                 number(figures->deviation)});
      for (const std::optional<double>& x : {figures->min, figures->max, figures->median}) {
        if (x) cells.push_back(number(x));
      }
    }
    cells.resize(table[0].size(), "-");
    table.push_back(std::move(cells));
  }
  return aligned(table) + '\n';
}

std::vector<std::string> suppressions(const analytics::DescribeReport& report) {
  const auto has_gap = [](const analytics::FigureRow& row) {
    return !std::ranges::all_of(row, &std::optional<analytics::Figures>::has_value);
  };
  const std::int64_t least = report.min_group;
  std::vector<std::string> notes;
  if (least > 1 && report.by)
    notes.push_back(fmt::format("any group of fewer than {} rows", least));
  if (has_gap(report.whole) ||
      std::ranges::any_of(report.groups, has_gap, &analytics::Group::figures)) {
    notes.push_back(fmt::format("figures of fewer than {} values, shown as -", least));
  }
  if (least > 1 && report.by && has_gap(report.whole)) {
    notes.emplace_back("figures of all rows from which such figures would follow by subtraction");
  }
  if (least > 1 && report.by && !names_of(report.statistics).empty()) {
    notes.push_back(fmt::format("the values of such groups, in the {} of all rows",
                                fmt::join(names_of(report.statistics), " and ")));
  }
  if (std::ranges::none_of(report.whole, &std::optional<analytics::Figures>::has_value)) {
    notes.emplace_back("(with --key, few rows may match: 7, 007 and 7.0 are different keys)");
  }
  return notes;
}

}  // namespace

void run_describe(const analytics::DescribeOptions& options, bool json) {
  print_describe(on_local_parties(options, analytics::describe_tables),
                 {.json = json, .local = true});
}

void print_describe(const analytics::DescribeReport& report, const Printing& printing) {
  if (printing.json) {
    write_result(describe_json(report));
  } else {
    std::string text = figure_table(report, report.by ? "All rows" : "Column", report.whole);
    for (const auto& [value, figures] : report.groups) {
      text += figure_table(report, fmt::format("{} = {}", report.by.value_or(""), value), figures);
    }
    if (!report.skipped.empty()) {
      text += entry("Text, not described",
                    {printable(fmt::format("{}", fmt::join(report.skipped, ", ")))});
    }
    if (const auto notes = suppressions(report); !notes.empty()) text += entry("Suppressed", notes);
    write_result(text + account(detect_terminal(STDOUT_FILENO), report.cost, report.parties,
                                report.learned, printing.local));
  }
  for (const std::string& warning : report.warnings) warn(warning);
}

}  // namespace mpc::cli
