#include "analytics/train/training_data.h"

#include <algorithm>
#include <map>
#include <span>

#include "analytics/disclosures.h"
#include "analytics/joint/categories.h"
#include "mpc/io/names.h"
#include "tercet/error.h"

namespace mpc::analytics {
namespace {

// Their columns of 0 and 1 are made on shares, once the usable rows are known. Until then each has
// one category, for which an owner shares no input.
std::vector<TextColumn> share_texts(Session& session, const TrainOptions& options,
                                    const Matching& matching, TrainingPlan& plan) {
  for (const std::string& name : plan.undefined) plan.layout.dictionaries[name_key(name)] = {""};
  std::vector<TextColumn> texts;
  texts.reserve(plan.undefined.size());
  for (const std::string& name : plan.undefined) {
    texts.emplace_back(session, matching, name,
                       std::ranges::count(options.categorical, name_key(name), name_key) > 0);
  }
  return texts;
}

// Gives every column of the schema its categories, and returns the bits of those that were opened,
// by name. `used` has the hashes of each of `texts` in the usable rows.
std::map<std::string, Tensor> open_categories(DisclosureLog& disclosure_log, TrainingPlan& plan,
                                              const std::vector<TextColumn>& texts,
                                              std::span<const Tensor> used, const People& people) {
  std::map<std::string, Tensor> bits;
  Layout opened = plan.layout;
  const auto complete = [&](Column& column, bool is_feature) {
    column.categories = categories_in(plan.layout, column.name);
    const auto k = static_cast<std::size_t>(std::ranges::find(plan.undefined, column.name) -
                                            plan.undefined.begin());
    if (k == texts.size()) return;
    bits.emplace(column.name, texts[k].open(disclosure_log, used[k], people, is_feature, column));
    opened.dictionaries[name_key(column.name)] = column.categories;
    require_rows_fit(opened);
  };
  complete(plan.schema.label, false);
  for (Column& feature : plan.schema.features) complete(feature, true);
  require_inputs(plan.schema);
  return bits;
}

}  // namespace

void require_inputs(const Schema& schema) {
  if (!input_names(schema).empty()) return;
  throw InputError(
      "every feature is one category in all rows, once those that too few people share are merged; "
      "add a column that varies");
}

TrainingData read_training_data(DisclosureLog& disclosure_log, const TrainOptions& options) {
  TrainingPlan plan =
      plan_training(options, lay_out(disclosure_log.session(), options.files, options.owners,
                                     selection_of(options), options.formats));
  disclosure_log.note_public(layout_fact);
  disclosure_log.note_public(label_fact);
  for (const std::string& fact : passed_on(plan)) disclosure_log.note_passed_on(fact);
  const Layout& layout = plan.layout;
  const std::string& label = plan.schema.label.name;
  const Matching matching(disclosure_log, layout);
  require_rows_line_up(disclosure_log, layout);
  const std::vector<TextColumn> texts =
      share_texts(disclosure_log.session(), options, matching, plan);

  // All that has a value in each row goes through the join together.
  std::vector<Tensor> rows;
  rows.reserve(texts.size());
  for (const TextColumn& text : texts) rows.push_back(text.hashes());
  const auto carry = [&](const std::optional<Tensor>& values) {
    if (!values) return std::optional<std::size_t>();
    rows.push_back(*values);
    return std::optional(rows.size() - 1);
  };
  const bool text_label = std::ranges::count(plan.undefined, label) > 0;
  const auto labels =
      carry(text_label ? std::nullopt : feed_labels(disclosure_log, matching, label, plan.classes));
  const std::int64_t min_group = options.min_group.value_or(1);
  const auto keys = carry(
      rows.empty() && min_group == 1 ? std::nullopt : matching.people(disclosure_log.session()));
  std::optional<PooledTable> table;
  if (!inputs_for(layout, layout.columns).empty()) table = pool(disclosure_log, matching);
  carry(table ? std::optional(table->mantissas) : std::nullopt);
  const RowCounts counts =
      keep_usable(disclosure_log, matching, rows, {options.least_rows, options.holdout});
  if (table) table->mantissas = rows.back();

  const RowSplit split = split_rows(disclosure_log, counts.usable, options.holdout);
  const People people(keys ? std::optional(rows[*keys]) : std::nullopt,
                      std::max({least_people, min_group, options.least_rows}));
  require_people(disclosure_log, split, people, min_group);
  const std::map<std::string, Tensor> bits =
      open_categories(disclosure_log, plan, texts, rows, people);
  std::optional<Classes> classes;
  if (text_label)
    classes = classes_of(disclosure_log, plan.schema.label, plan.classes, bits.at(label));
  if (labels)
    classes = find_classes(disclosure_log, matching, label, plan.classes, rows[*labels], people);
  if (classes) plan.schema.classes = classes->values;

  const auto inputs_of = [&](const std::vector<Column>& columns) {
    std::vector<Columns> blocks;
    for (const Column& column : columns) {
      if (column.categories.size() == 1) continue;
      blocks.push_back(bits.contains(column.name)
                           ? indicator_columns(slice(bits.at(column.name), {.axis = 1, .start = 1}))
                           : select_columns(*table, layout, {column.name}));
    }
    return side_by_side(blocks);
  };
  return {.schema = plan.schema,
          .counts = counts,
          .split = split,
          .features = texts.empty() ? select_columns(*table, layout, feature_names(plan.schema))
                                    : inputs_of(plan.schema.features),
          .label = inputs_of({plan.schema.label}),
          .classes = classes,
          .label_owners = {.to = plan.schema.label.owners}};
}

}  // namespace mpc::analytics
