// `train` on a `Table`, and the model that it gives.
#include <algorithm>

#include "analytics/library_call.h"
#include "analytics/models/estimator.h"
#include "analytics/recipes/outcomes.h"
#include "tercet/analytics.h"

namespace mpc {
namespace analytics {
namespace {

TrainOptions recipe_options(const TrainingOptions& options) {
  return {.label = options.label,
          .columns = options.columns,
          .categorical = options.categorical,
          .dictionaries = options.dictionaries,
          .model = model_kind(options.model),
          .holdout = options.holdout,
          .min_group = options.min_group,
          .reveal_model = options.reveal_model,
          .keeps_model = true,
          .l2 = options.l2,
          .task = options.task ? std::optional(objective_named(*options.task)) : std::nullopt,
          .hidden = options.hidden,
          .epochs = options.epochs,
          .batch_size = options.batch_size,
          .rate = options.rate};
}

DataFrame coefficients_of(const Schema& schema, const OpenModel& model) {
  std::vector<std::string> inputs = input_names(schema);
  if (model.layers.size() > 1) return {Series("input", inputs)};
  inputs.emplace_back("(intercept)");
  std::vector<std::optional<double>> coefficients;
  coefficients.reserve(inputs.size());
  for (std::size_t j = 0; j < inputs.size(); ++j) coefficients.push_back(coefficient_of(model, j));
  std::vector<Series> columns{{"input", inputs}, {"coefficient", coefficients}};
  if (!model.standard_errors.empty()) columns.emplace_back("standard_error", model.standard_errors);
  return DataFrame(columns);
}

Training training_of(const TrainReport& report, const Model& model) {
  Training result{.model = TrainedModel(std::make_shared<Model>(model)),
                  .training = {report.rows, report.training.loss, report.training.accuracy},
                  .dropped_rows = report.dropped_rows,
                  .r_squared = report.r_squared,
                  .loss_history = report.loss_history,
                  .warnings = report.warnings,
                  .cost = report.cost,
                  .learned = report.learned};
  if (const std::optional<Score>& score = report.held_out)
    result.holdout = {std::ssize(report.held_out_rows), score->loss, score->accuracy};
  if (report.model) {
    result.coefficients = coefficients_of(report.schema, *report.model);
    result.layers = report.model->layers;
  }
  return result;
}

}  // namespace
}  // namespace analytics

TrainedModel TrainedModel::load(Session& session, const std::string& path) {
  return TrainedModel(std::make_shared<analytics::Model>(analytics::load_model(session, path)));
}

void TrainedModel::save(Session& session, const std::string& path) const {
  analytics::naming_options([&] { analytics::require_no_other_checkpoint(session, path); });
  analytics::save_model(session, path, *model_);
}

std::string TrainedModel::kind() const { return std::string(name_of(model_->schema.kind)); }

std::string TrainedModel::label() const { return model_->schema.label.name; }

std::vector<std::string> TrainedModel::features() const { return feature_names(model_->schema); }

Training train(Session& session, const Table& table, const TrainingOptions& options) {
  analytics::require_recipient(session, options.to);
  return analytics::naming_options([&] {
    const analytics::TrainOptions recipe = analytics::recipe_options(options);
    check_options(recipe);
    analytics::DisclosureLog disclosure_log(session, RevealOptions{options.to});
    const analytics::TrainOutcome outcome =
        fit_model(disclosure_log, read_training_data(disclosure_log, table, recipe), recipe);
    return analytics::training_of(report_of(outcome), outcome.shares.value());
  });
}

}  // namespace mpc
