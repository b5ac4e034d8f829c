#include "analytics/training.h"

#include <fmt/format.h>

#include "analytics/categories.h"
#include "analytics/destinations.h"
#include "analytics/fitting.h"
#include "analytics/flat_columns.h"
#include "analytics/linear_regression.h"
#include "analytics/logistic_regression.h"
#include "analytics/outcomes.h"
#include "analytics/perceptron.h"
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

TrainingData read_data(Ledger& ledger, const TrainOptions& options,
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

Fit fit_model(Ledger& ledger, const TrainingData& data, const TrainOptions& options) {
  if (options.model == ModelKind::linear) return fit_linear(ledger, data, options);
  if (options.model == ModelKind::logistic) return fit_logistic(ledger, data, options);
  return fit_perceptron(ledger, data, options);
}

}  // namespace

TrainOutcome run_training(Ledger& ledger, const TrainOptions& options) {
  check_options(options);
  options.on_progress({"reading", 0});
  TrainOutcome outcome;
  const TrainingData data = read_data(ledger, options, outcome.column_warnings);
  if (!data.counts.all_kept()) outcome.flat = find_flat_columns(ledger, data);
  const Fit fit = fit_model(ledger, data, options);
  if (options.save) save_model(ledger.session(), *options.save, fit.model.value());
  if (options.reveal_model) outcome.model = reveal_model(ledger, fit.model.value());
  outcome.errors = fit.errors;
  outcome.report = {.schema = data.schema,
                    .rows = std::ssize(data.split.training),
                    .training = fit.training,
                    .matched_rows = data.counts.matched,
                    .dropped_rows = data.counts.dropped,
                    .held_out_rows = data.split.held_out,
                    .held_out = fit.held_out,
                    .loss_history = fit.loss_history,
                    .direct = solves_directly(options),
                    .warnings = fit.warnings,
                    .cost = ledger.cost(),
                    .learned = ledger.disclosures()};
  outcome.rounding = fit.rounding;
  return outcome;
}

TrainReport report_of(const TrainOutcome& outcome) {
  std::vector<std::string> warnings;
  for (const auto& of_file : outcome.column_warnings) {
    warnings.insert(warnings.end(), of_file.begin(), of_file.end());
  }
  if (outcome.rounding) {
    if (const auto warning = rounding_warning(*outcome.rounding)) warnings.push_back(*warning);
  }
  TrainReport report = outcome.report;
  if (!outcome.flat.empty())
    std::ranges::copy(flat_warnings(report.schema, outcome.flat), std::back_inserter(warnings));
  if (!outcome.errors.empty() &&
      outcome.errors.back() + 2 < static_cast<double>(outcome.errors.size())) {
    warnings.emplace_back(
        "some columns are constant or collinear, so their coefficients are one choice among many; "
        "leave out one of those that have no standard error");
  }
  std::vector<Column> columns = report.schema.features;
  columns.push_back(report.schema.label);
  for (const Column& column : columns) {
    if (const auto warning = spelling_warning(column.name, column.categories))
      warnings.push_back(*warning);
  }
  report.warnings.insert(report.warnings.begin(), warnings.begin(), warnings.end());
  const std::vector<double>& losses = report.loss_history;
  if (report.schema.kind == ModelKind::linear && !losses.empty() && losses.front() > 0) {
    report.r_squared = 1 - report.training.loss / losses.front();
  }
  if (!outcome.model.empty()) {
    report.model =
        read_model(report.schema, outcome.model, outcome.errors, report.training.loss, report.rows);
  }
  return report;
}

TrainReport train(Session& session, const TrainOptions& options) {
  if (options.save) {
    require_model_destination(*options.save);
    require_no_other_checkpoint(session, *options.save);
  }
  Ledger ledger(session);
  return report_of(run_training(ledger, options));
}

}  // namespace mpc::analytics
