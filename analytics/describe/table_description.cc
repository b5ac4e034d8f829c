// The library's `describe`: its options, and its result as a frame.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analytics/describe/records.h"
#include "analytics/joint/categories.h"
#include "analytics/library_call.h"
#include "mpc/io/columns/exact_sums.h"
#include "mpc/io/columns/text_columns.h"
#include "mpc/io/names.h"
#include "tables/plan/exact_cells.h"
#include "tables/plan/keys.h"
#include "tercet/analytics.h"

namespace mpc {
namespace analytics {
namespace {

DescribeReport blank_report(const Table& table, const DescriptionOptions& options) {
  require_min_group(options.min_group);
  DescribeReport report{.statistics = order_statistics(options.stats),
                        .min_group = options.min_group};
  if (options.by) report.by = table[*options.by].name();
  const Table chosen = options.columns.empty() ? table : table.select(options.columns);
  for (const mpc::Column& column : chosen.all()) {
    const bool usual = holds_numbers(column.type()) && !tables::is_key(column);
    if (column.name() != report.by && (usual || !options.columns.empty()))
      report.columns.push_back(column.name());
  }
  if (report.columns.empty()) throw InputError("the table has no column of numbers to describe");
  return report;
}

// Writes each group's number as a text, as if a file had held it.
void spell_labels(DescribeOutcome& outcome, const mpc::Column& by) {
  const std::optional<int> bits = tables::group_codes_of(by).fraction_bits;
  for (auto label = outcome.labels.begin(); label != outcome.labels.end(); label += text_words) {
    if (label[1] == 0) continue;
    const std::int64_t code = tables::integer_in_words(label[0], label[1]);
    const double number = bits ? std::ldexp(code, -*bits) : from_order_code(code);
    std::vector<std::int64_t> slot(3 + text_words);
    pack_category(slot, bits == 0 ? std::to_string(code) : fmt::format("{}", number), 0);
    std::ranges::copy(std::span(slot).subspan(3), label);
  }
}

Series group_series(const std::string& name, ColumnType type,
                    const std::vector<std::string>& labels) {
  if (!holds_numbers(type)) return {name, type, labels};
  std::vector<bool> present;
  std::vector<double> reals;
  std::vector<std::int64_t> integers;
  for (const std::string& label : labels) {
    present.push_back(!label.empty());
    reals.push_back(number_in(label).value_or(0));
    integers.push_back(type == ColumnType::real || label.empty() ? 0 : std::stoll(label));
  }
  return {name, type, type == ColumnType::real ? Array(reals) : Array(integers), present};
}

DataFrame frame_of(const DescribeReport& report, const Table& table) {
  std::vector<Group> groups{{"", report.whole}};
  groups.insert(groups.end(), report.groups.begin(), report.groups.end());
  std::vector<std::string> labels;
  std::vector<std::string> names;
  FigureRow figures;
  for (const Group& group : groups) {
    labels.insert(labels.end(), report.columns.size(), group.value);
    names.insert(names.end(), report.columns.begin(), report.columns.end());
    figures.insert(figures.end(), group.figures.begin(), group.figures.end());
  }
  std::vector<Series> columns{{"column", names}};
  const auto add = [&]<class T>(const std::string& name, T Figures::* figure) {
    std::vector<decltype(std::optional(std::declval<T>()))> cells(figures.size());
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (const std::optional<Figures>& own = figures[i]) cells[i] = (*own).*figure;
    }
    columns.emplace_back(name, cells);
  };
  add("count", &Figures::count);
  add("mean", &Figures::mean);
  add("std", &Figures::deviation);
  if (report.statistics.min) add("min", &Figures::min);
  if (report.statistics.max) add("max", &Figures::max);
  if (report.statistics.median) add("median", &Figures::median);
  if (report.by) {
    const bool taken = std::ranges::count(columns, name_key(*report.by), &Series::name) > 0;
    columns.insert(columns.begin(), group_series(*report.by + (taken ? " (by)" : ""),
                                                 table[*report.by].type(), labels));
  }
  return DataFrame(columns);
}

Description description_of(Session& session, const Table& table,
                           const DescriptionOptions& options) {
  const DescribeReport blank = blank_report(table, options);
  const Records records(session, table, blank);
  require_cells_fit(records.size(), std::ssize(blank.columns));
  DisclosureLog disclosure_log(session, RevealOptions{options.to});
  note_table(disclosure_log);
  DescribeOutcome outcome = describe_records(
      disclosure_log, records, blank, columns_at_once(records.size(), std::ssize(blank.columns)),
      [](const Progress&) {});
  if (outcome.words.empty()) return {{}, {}, outcome.report.cost, outcome.report.learned};
  if (blank.by && holds_numbers(table[*blank.by].type())) spell_labels(outcome, table[*blank.by]);
  const DescribeReport report = report_of(outcome);
  return {frame_of(report, table), report.warnings, report.cost, report.learned};
}

}  // namespace
}  // namespace analytics

Description describe(Session& session, const Table& table, const DescriptionOptions& options) {
  analytics::require_recipient(session, options.to);
  return analytics::description_of(session, analytics::with_key(table, options.key), options);
}

}  // namespace mpc
