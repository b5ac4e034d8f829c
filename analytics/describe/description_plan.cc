#include "analytics/describe/description_plan.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analytics/describe/records.h"
#include "mpc/io/columns/exact_sums.h"
#include "tercet/error.h"

namespace mpc::analytics {
namespace {

void choose_columns(const DescribeOptions& options, const Layout& layout, DescribeReport& report) {
  if (options.by) report.by = layout.columns.at(column_position(layout, *options.by));
  require_columns(layout, options.columns);
  for (const std::string& name : layout.columns) {
    if (name == report.by) continue;
    (holds_text(layout, name) && options.columns.empty() ? report.skipped : report.columns)
        .push_back(name);
  }
  if (report.columns.empty()) {
    throw InputError(fmt::format("there is no column of numbers to describe among: {}",
                                 fmt::join(layout.columns, ", ")));
  }
}

}  // namespace

OrderStatistics order_statistics(const std::vector<std::string>& names) {
  OrderStatistics statistics;
  for (const std::string& name : names) {
    if (name == "min") {
      statistics.min = true;
    } else if (name == "max") {
      statistics.max = true;
    } else if (name == "median") {
      statistics.median = true;
    } else if (name != "count" && name != "mean" && name != "std") {
      throw InputError(fmt::format(
          "`stats` has '{}', but takes only count, mean, std, min, max and median", name));
    }
  }
  return statistics;
}

std::vector<std::string> names_of(const OrderStatistics& statistics) {
  std::vector<std::string> names;
  if (statistics.min) names.emplace_back("min");
  if (statistics.max) names.emplace_back("max");
  if (statistics.median) names.emplace_back("median");
  return names;
}

void require_min_group(std::int64_t min_group) {
  if (min_group < 1)
    throw InputError(fmt::format("`min_group` is {}, but must be at least 1", min_group));
}

Selection selection_of(const DescribeOptions& options) {
  require_min_group(options.min_group);
  require_not_the_key(options.key, "`by`", options.by.value_or(""));
  Selection selection = pairing_of(options);
  selection.streamed = true;
  selection.values = options.columns;
  if (options.by) selection.values.push_back(*options.by);
  if (!options.columns.empty()) selection.columns = selection.values;
  return selection;
}

DescriptionPlan plan_description(const DescribeOptions& options, const Layout& layout,
                                 bool repeats) {
  DescriptionPlan plan{.layout = layout,
                       .report = {.statistics = options.statistics,
                                  .min_group = options.min_group,
                                  .parties = options.parties}};
  choose_columns(options, layout, plan.report);
  const bool one_table = layout.stacked || layout.parts.size() == 1;
  plan.counts_keys = layout.key && !layout.joined && options.min_group > 1;
  plan.repeats = repeats;
  if (plan.counts_keys && layout.rows > max_rows) {
    throw LimitError(
        fmt::format("people are counted by `key` in at most {} rows; leave it out if each row is "
                    "another person",
                    max_rows));
  }
  plan.totalled =
      !repeats && !options.statistics.median && !layout.joined && (!options.by || one_table);
  if (!plan.totalled) require_rows_fit(layout);
  for (const Part& part : layout.parts) {
    if (options.by || options.statistics.median) require_file(part, "`by` and a median need");
    if (repeats) require_file(part, "counting repeated keys needs");
    if (part.table.rows > max_summed_rows) {
      throw LimitError(fmt::format("{} has {} rows, and the limit is {}; split the file", part.path,
                                   part.table.rows, max_summed_rows));
    }
    plan.records += options.by ? std::min(part.table.rows, max_groups) + 1 : 1;
  }
  if (!plan.totalled) plan.records = layout.rows;
  plan.columns_at_once = columns_at_once(plan.records, std::ssize(plan.report.columns));
  return plan;
}

std::int64_t absent_word() { return order_code(exact_limit); }

std::string figures_output(const DescribeReport& report) {
  std::vector<std::string> names = names_of(report.statistics);
  names.insert(names.begin(), {"count", "exact sum", "exact sum of squares"});
  return fmt::format("each column's {}{}, where it has at least {} values", fmt::join(names, ", "),
                     report.by ? fmt::format(", in all and by '{}'", *report.by) : "",
                     report.min_group);
}

std::string groups_output(const DescribeReport& report) {
  return fmt::format("the values of '{}' that at least {} rows have", report.by.value_or(""),
                     report.min_group);
}

}  // namespace mpc::analytics
