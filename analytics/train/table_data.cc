// The training data of a `Table`.
#include <fmt/format.h>

#include <algorithm>

#include "analytics/disclosures.h"
#include "analytics/joint/categories.h"
#include "analytics/joint/table_inputs.h"
#include "analytics/models/estimator.h"
#include "analytics/train/training_data.h"
#include "mpc/core/text_key.h"
#include "mpc/io/names.h"
#include "tables/plan/cells.h"
#include "tercet/compare.h"
#include "tercet/error.h"
#include "tercet/statistics.h"

namespace mpc::analytics {
namespace {

class TableReading {
 public:
  TableReading(DisclosureLog& disclosure_log, const Table& table, const TrainOptions& options)
      : disclosure_log_(disclosure_log),
        options_(options),
        table_(used_columns(table, options)),
        names_(table_.columns()),
        as_text_(text_columns()),
        rule_(class_rule(options, names_.back(), as_text_.back())),
        inputs_(table_, names_, as_text_),
        least_(options.min_group.value_or(least_people)) {}

  TrainingData read() {
    const std::vector<Party>& to = disclosure_log_.to_caller().to;
    Schema schema{.kind = options_.model, .hidden = estimator_of(options_.model).hidden(options_)};
    const RowCounts counts = keep_usable_rows();
    const RowSplit split = split_rows(disclosure_log_, counts.usable, options_.holdout);
    if (!split.held_out.empty()) require_people(disclosure_log_, split, people(), least_);

    std::vector<std::optional<Columns>> columns = inputs_.numbers(disclosure_log_);
    std::optional<Tensor> bits;
    for (std::size_t i = 0; i < names_.size(); ++i) {
      Column& column = i + 1 == names_.size() ? schema.label : schema.features.emplace_back();
      column.name = names_[i];
      if (!as_text_[i]) continue;
      bits = categories_of(i, column);
      if (column.categories.size() > 1)
        columns[i] = indicator_columns(slice(*bits, {.axis = 1, .start = 1}));
    }
    // Whoever is told the losses judges them, as a label's owner does.
    schema.label.owners = to.empty() ? std::vector<Party>{0} : to;
    const std::optional<Classes> classes =
        as_text_.back() ? classes_of_text(schema.label, bits.value()) : classes_of_numbers();
    if (classes) schema.classes = classes->values;
    require_inputs(schema);
    require_cells_fit(counts.usable, std::ssize(input_names(schema)));

    std::vector<Columns> features;
    for (const std::optional<Columns>& column : std::span(columns).first(columns.size() - 1)) {
      if (column) features.push_back(*column);
    }
    return {.schema = schema,
            .counts = counts,
            .split = split,
            .features = side_by_side(features),
            .label = columns.back().value(),
            .classes = classes,
            .label_owners = {to},
            .has_rounded = inputs_.has_rounded()};
  }

 private:
  // The features, and then the label.
  static Table used_columns(const Table& table, const TrainOptions& options) {
    std::vector<std::string> names =
        (options.columns.empty() ? table : table.select(options.columns)).columns();
    const std::string label = table[options.label].name();
    std::erase(names, label);
    if (names.empty())
      throw InputError(fmt::format("the label '{}' is the only column; add a feature", label));
    names.push_back(label);
    held_out_count(table.places(), options.holdout);
    return table.select(names);
  }

  std::vector<bool> text_columns() const {
    std::vector<std::string> named = options_.categorical;
    for (const auto& [name, categories] : options_.dictionaries) {
      if (categories.empty())
        throw InputError(fmt::format("the dictionary of '{}' is empty", name));
      named.push_back(name);
    }
    for (std::string& name : named) name = table_[name].name();
    std::vector<bool> flags;
    for (const mpc::Column& column : table_.all())
      flags.push_back(!holds_numbers(column.type()) ||
                      std::ranges::count(named, column.name()) > 0);
    return flags;
  }

  const Categories* dictionary_of(const std::string& name) const {
    const auto found = std::ranges::find_if(
        options_.dictionaries, [&](const auto& entry) { return same_name(entry.first, name); });
    return found == options_.dictionaries.end() ? nullptr : &found->second;
  }

  std::int64_t opened(const std::string& output, const Tensor& value) const {
    return disclosure_log_.run(Program("rows").reveal(output, value, to_everyone()))
        .at(output)
        .integers()
        .at(0);
  }

  // All that has a value in each row goes through the table's joins in one run. No count is opened
  // unless there are enough people.
  RowCounts keep_usable_rows() {
    std::vector<Tensor> rows = inputs_.rows();
    const std::vector<Tensor>& joins = table_.rows()->relation->people;
    for (const Tensor& people : joins)
      rows.push_back(remainder(people, std::int64_t{1} << text_key_bits));
    const bool has_labels = rule_.most > 0 && !as_text_.back();
    if (has_labels)
      rows.push_back(tables::or_else(inputs_.usable(), tables::numbers_of(table_.all().back()), 0));
    rows.insert(rows.end(), {inputs_.usable(), count(table_.mask())});
    rows = disclosure_log_.keep_all("table", rows);
    const Tensor all = rows.back();
    const Tensor usable = rows.end()[-2];
    rows.erase(rows.end() - 2, rows.end());

    const auto keys = [&] {
      const auto first = rows.begin() + std::ssize(names_);
      return std::vector(first, first + std::ssize(joins));
    };
    if (opened(enough_people_output, People(keys(), least_).count(usable) >= least_) == 0) {
      throw InputError(fmt::format(
          "a model or a loss of a few people gives their values away, so training needs {} people "
          "with rows that miss no value, and the table has fewer rows or fewer different keys; use "
          "more rows, or lower --min-group",
          least_));
    }
    const std::int64_t total = opened(table_rows_output, all);
    const std::int64_t kept = opened(usable_output, count(usable));
    keep_first(disclosure_log_, rows, usable, kept);
    if (has_labels) labels_ = rows.back();
    people_ = keys();
    inputs_.rows().assign(rows.begin(), rows.begin() + std::ssize(names_));
    return {.usable = kept, .dropped = total - kept};
  }

  People people() const { return {people_, std::max(least_people, least_)}; }

  Tensor categories_of(std::size_t i, Column& column) const {
    if (const Categories* given = dictionary_of(column.name)) {
      std::ranges::transform(*given, std::back_inserter(column.categories), composed);
      return disclosure_log_.keep("categories",
                                  category_bits(inputs_.hashes(i), column.name, column.categories));
    }
    return TextColumn(table_[column.name], inputs_.hashes(i))
        .open(disclosure_log_, inputs_.hashes(i), people(), /*may_hide=*/i + 1 < names_.size(),
              column);
  }

  Classes classes_of_text(const Column& label, const Tensor& bits) const {
    if (dictionary_of(label.name) == nullptr)
      return classes_of(disclosure_log_, label, rule_, bits);
    return find_classes(disclosure_log_, label.name, rule_, positions_of(disclosure_log_, bits),
                        people())
        .value();
  }

  std::optional<Classes> classes_of_numbers() const {
    if (!labels_) return std::nullopt;
    const Tensor values = labels_->type().kind == Kind::bit ? to_integer(*labels_) : *labels_;
    const Tensor whole = to_integer(clip(values, -largest_class, largest_class));
    if (opened(whole_label_fact, count(whole != values) == 0) == 0) {
      if (rule_.may_be_quantity) return std::nullopt;
      refuse_fraction(names_.back(), rule_);
    }
    return find_classes(disclosure_log_, names_.back(), rule_,
                        disclosure_log_.keep("labels", reshape(whole, {-1, 1})), people());
  }

  DisclosureLog& disclosure_log_;
  const TrainOptions& options_;
  Table table_;
  std::vector<std::string> names_;
  std::vector<bool> as_text_;
  ClassRule rule_;
  TableInputs inputs_;
  std::int64_t least_;

  // In the usable rows: the people of each join, and a label of numbers that may be classes.
  std::vector<Tensor> people_;
  std::optional<Tensor> labels_;
};

}  // namespace

TrainingData read_training_data(DisclosureLog& disclosure_log, const Table& table,
                                const TrainOptions& options) {
  disclosure_log.note_public(table_layout_fact);
  disclosure_log.note_public(label_fact);
  return TableReading(disclosure_log, table, options).read();
}

}  // namespace mpc::analytics
