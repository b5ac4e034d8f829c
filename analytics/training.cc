#include "analytics/training.h"

#include <numeric>

#include "analytics/destinations.h"
#include "analytics/fitting.h"
#include "analytics/linear_regression.h"
#include "analytics/logistic_regression.h"
#include "analytics/outcomes.h"
#include "analytics/perceptron.h"

namespace mpc::analytics {
namespace {

std::optional<Classes> classes_for(Ledger& ledger, const TrainingPlan& plan) {
  const std::string& label = plan.schema.label.name;
  if (plan.most_classes == 0) return std::nullopt;
  if (plan.may_be_quantity) return guess_classes(ledger, plan.layout, label);
  return require_classes(ledger, plan.layout, label, plan.most_classes);
}

TrainingData read_data(Ledger& ledger, const TrainOptions& options,
                       std::vector<std::vector<std::string>>& warnings) {
  const TrainingPlan plan = plan_training(
      options, lay_out(ledger.session(), options.files, options.owners, {}, options.formats));
  const Layout& layout = plan.layout;
  std::vector<std::int64_t> features(layout.columns.size());
  std::iota(features.begin(), features.end(), 0);
  std::erase(features, plan.label_position);

  ledger.note_public(layout_fact);
  ledger.note_public(label_fact);
  for (const std::string& fact : passed_on(plan)) ledger.note_passed_on(fact);
  const RowSplit split = split_rows(ledger, layout.rows, options.holdout);
  const std::optional<Classes> classes = classes_for(ledger, plan);
  Schema schema = plan.schema;
  if (classes) schema.classes = classes->values;
  const PooledTable table = pool(ledger, layout, plan.centered);
  if (!plan.centered) warnings = faint_warnings(ledger, layout, table);
  return {.layout = layout,
          .schema = schema,
          .split = split,
          .features = select_columns(table, features),
          .label = select_columns(table, {plan.label_position}),
          .column_norm = table.column_norm,
          .centered = plan.centered,
          .classes = classes,
          .label_owners = {.to = schema.label.owners}};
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
  const Fit fit = fit_model(ledger, data, options);
  if (options.save) save_model(ledger.session(), *options.save, fit.model.value());
  outcome.report = {.schema = data.schema,
                    .rows = std::ssize(data.split.training),
                    .training = fit.training,
                    .held_out_rows = data.split.held_out,
                    .held_out = fit.held_out,
                    .loss_history = fit.loss_history,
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
  report.warnings.insert(report.warnings.begin(), warnings.begin(), warnings.end());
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
