// `describe` on a `Table`.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analytics/describe/records.h"
#include "analytics/disclosures.h"
#include "analytics/joint/categories.h"
#include "analytics/library_call.h"
#include "mpc/io/columns/exact_sums.h"
#include "mpc/io/columns/text_columns.h"
#include "mpc/io/names.h"
#include "mpc/ops/builtin.h"
#include "tables/plan/cells.h"
#include "tables/plan/exact_cells.h"
#include "tables/plan/keys.h"
#include "tercet/analytics.h"
#include "tercet/compare.h"
#include "tercet/relational.h"
#include "tercet/statistics.h"

namespace mpc {
namespace analytics {
namespace {

Tensor as_one_column(const Tensor& vector) { return reshape(vector, {-1, 1}); }

Grouping grouping_by_text(const mpc::Column& by) {
  const Tensor slots = concat(by.cells()->labels());
  const Tensor hashes = by.cells()->form(tables::Form::text_hash).value();
  // A text may be in the slots of several sources, so the keys are not distinct.
  return {tables::or_else(by.mask(), hashes, 0), slots.shape()[0],
          as_one_column(to_integer(by.mask())), [slots](const Tensor& groups) {
            return apply(ops::join_rows(), {groups, slice(slots, {.axis = 1, .stop = 2}),
                                            slice(slots, {.axis = 1, .start = 3})});
          }};
}

// The two words of a number serve as its hash and as its label. The second is never 0.
Grouping grouping_by_number(const mpc::Column& by) {
  const Tensor hashes =
      tables::or_else(by.mask(), tables::words_of_integers(tables::group_codes_of(by).codes), 0);
  constexpr std::int64_t slots = max_groups + 1;
  const Tensor different = count(Groups({column_of(hashes, 0), column_of(hashes, 1)}).present());
  const Tensor checked =
      apply(ops::check_range(), {different}, {{"low", 0.0}, {"high", double{slots}}},
            "how many different values there are to describe by");
  return {hashes, slots, as_one_column(to_integer(by.mask())), [checked](const Tensor& groups) {
            const Tensor rest = broadcast_to(constant(0), {groups.shape()[0], text_words - 2});
            return concat({where(checked > 0, groups, 0), rest}, {.axis = 1});
          }};
}

class TableRecords final : public Records {
 public:
  TableRecords(Table table, const std::optional<std::string>& by)
      : table_(std::move(table)), by_(by) {
    if (by)
      grouping_ = holds_numbers(table_[*by].type()) ? grouping_by_number(table_[*by])
                                                    : grouping_by_text(table_[*by]);
  }

  Tensor of(const std::vector<std::string>& columns, ColumnForm form) const override {
    std::vector<Tensor> blocks;
    blocks.reserve(columns.size());
    for (const std::string& name : columns)
      blocks.push_back(form == ColumnForm::sums ? tables::exact_sums_of(table_[name])
                                                : tables::order_codes_of(table_[name]).codes);
    return concat(blocks, {.axis = 1});
  }

  const std::optional<Grouping>& grouping() const override { return grouping_; }

  std::optional<Firsts> firsts(const std::vector<std::string>& columns,
                               const Tensor& /*sums*/) const override {
    if (table_.rows()->relation->people.empty()) return std::nullopt;
    const auto within = [&](const std::vector<Tensor>& group) {
      std::vector<Tensor> flags{one_of_each_person(by_.value_or(columns[0]), group)};
      for (const std::string& name : columns) flags.push_back(one_of_each_person(name, group));
      return concat(flags, {.axis = 1});
    };
    return Firsts{within({}),
                  grouping_ ? std::optional(within({grouping_->hashes})) : std::nullopt};
  }

 private:
  // After several joins, a record counts only if it does so for the people of each.
  Tensor one_of_each_person(const std::string& name, std::vector<Tensor> words) const {
    const mpc::Column column = table_[name];
    words.push_back(as_one_column(to_integer(column.mask())));
    Tensor flags = words.back();
    for (const Tensor& people : table_.rows()->relation->people) {
      words.push_back(as_one_column(people));
      flags = flags * last_of_each(words);
      words.pop_back();
    }
    return flags;
  }

  Table table_;
  std::optional<std::string> by_;
  std::optional<Grouping> grouping_;
};

DescribeReport blank_report(const Table& table, const DescriptionOptions& options) {
  require_min_group(options.min_group);
  DescribeReport report{.statistics = order_statistics(options.stats),
                        .min_group = options.min_group};
  if (options.by) report.by = table[*options.by].name();
  const Table chosen = options.columns.empty() ? table : table.select(options.columns);
  for (const mpc::Column& column : chosen.all()) {
    if (column.name() != report.by && (holds_numbers(column.type()) || !options.columns.empty()))
      report.columns.push_back(column.name());
  }
  if (report.columns.empty()) throw InputError("the table has no column of numbers to describe");
  require_cells_fit(table.places(), std::ssize(report.columns));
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

Description describe_table(Session& session, const Table& table,
                           const DescriptionOptions& options) {
  const DescribeReport blank = blank_report(table, options);
  DisclosureLog disclosure_log(session, RevealOptions{options.to});
  disclosure_log.note_public(table_layout_fact);
  DescribeOutcome outcome = describe_records(
      disclosure_log, TableRecords(table, blank.by), blank,
      columns_at_once(table.places(), std::ssize(blank.columns)), [](const Progress&) {});
  if (outcome.words.empty()) return {{}, {}, outcome.report.cost, outcome.report.learned};
  if (blank.by && holds_numbers(table[*blank.by].type())) spell_labels(outcome, table[*blank.by]);
  for (const std::string& name : blank.columns)
    outcome.fixed_point.push_back(tables::order_codes_of(table[name]).fraction_bits);
  const DescribeReport report = report_of(outcome);
  return {frame_of(report, table), report.warnings, report.cost, report.learned};
}

}  // namespace
}  // namespace analytics

Description describe(Session& session, const Table& table, const DescriptionOptions& options) {
  analytics::require_recipient(session, options.to);
  return analytics::naming_options(
      [&] { return analytics::describe_table(session, table, options); });
}

}  // namespace mpc
