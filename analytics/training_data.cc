#include "analytics/training_data.h"

#include <fmt/format.h>

#include "analytics/categories.h"
#include "analytics/flat_columns.h"
#include "analytics/phrases.h"
#include "analytics/precision.h"
#include "mpc/io/names.h"
#include "tercet/error.h"

namespace mpc::analytics {
namespace {

void add_dictionaries(Ledger& ledger, const TrainOptions& options, TrainingPlan& plan) {
  Layout& layout = plan.layout;
  for (const std::string& name : plan.undefined) {
    const bool asked = std::ranges::count(options.categorical, name_key(name), name_key) > 0;
    layout.dictionaries[name_key(name)] = joint_dictionary(ledger, layout, name, asked);
  }
  require_rows_fit(layout);
  plan.schema.label.categories = categories_in(layout, plan.schema.label.name);
  for (Column& feature : plan.schema.features) {
    feature.categories = categories_in(layout, feature.name);
  }
  if (input_names(plan.schema).empty()) {
    throw InputError("every feature is one category in all rows; add a column that varies");
  }
}

}  // namespace

TrainingData read_training_data(Ledger& ledger, const TrainOptions& options,
                                std::vector<std::vector<std::string>>& warnings) {
  TrainingPlan plan =
      plan_training(options, lay_out(ledger.session(), options.files, options.owners,
                                     selection_of(options), options.formats));
  ledger.note_public(layout_fact);
  ledger.note_public(label_fact);
  for (const std::string& fact : passed_on(plan)) ledger.note_passed_on(fact);
  const Layout& layout = plan.layout;
  const std::string& label = plan.schema.label.name;
  const Matching matching(ledger, layout);
  require_rows_line_up(ledger, layout);
  add_dictionaries(ledger, options, plan);

  const std::optional<Tensor> labels = feed_labels(ledger, matching, label, plan.classes);
  PooledTable table = pool(ledger, matching, plan.centered);
  std::vector<Tensor> rows{table.mantissas};
  if (labels) rows.push_back(*labels);
  const RowCounts counts = keep_usable(ledger, matching, rows);
  if (counts.distinct < options.least_rows) {
    throw PolicyError(fmt::format(
        "only {} rows are usable, not counting repeated keys, and a standing rule asks for {}",
        counts.distinct, options.least_rows));
  }
  const std::int64_t held = held_out_count(counts.usable, options.holdout);
  // At worst, the rows on either side are those that repeat a key.
  const std::int64_t fewest =
      std::min(held, counts.usable - held) - (counts.usable - counts.distinct);
  if (held > 0 && std::max<std::int64_t>(fewest, 1) < options.least_rows) {
    throw PolicyError(
        fmt::format("--holdout {} may leave only {} different rows to train on or to hold out, and "
                    "a standing rule asks for {}; train without --holdout",
                    options.holdout, std::max<std::int64_t>(fewest, 1), options.least_rows));
  }
  table.mantissas = bounded_by_construction(rows.front());
  if (!plan.centered && counts.all_kept()) warnings = faint_warnings(ledger, layout, table);

  const RowSplit split = split_rows(ledger, counts.usable, options.holdout);
  const std::optional<Classes> classes =
      labels ? find_classes(ledger, matching, label, plan.classes, rows.back()) : std::nullopt;
  if (classes) plan.schema.classes = classes->values;
  return {.schema = plan.schema,
          .counts = counts,
          .split = split,
          .features = select_columns(table, layout, feature_names(plan.schema)),
          .label = select_columns(table, layout, {label}),
          .column_norm = table.column_norm,
          .centered = plan.centered && counts.all_kept(),
          .classes = classes,
          .label_owners = {.to = plan.schema.label.owners}};
}

}  // namespace mpc::analytics
