// The library's `train`: its options, its result, and the model that it gives.
#include <fmt/format.h>

#include <algorithm>

#include "analytics/disclosures.h"
#include "analytics/library_call.h"
#include "analytics/models/estimator.h"
#include "analytics/recipes/outcomes.h"
#include "mpc/io/names.h"
#include "tables/plan/keys.h"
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

// The features and the label, in their order.
Table used_columns(const Table& table, const TrainOptions& options) {
  const std::string label = table[options.label].name();
  std::vector<std::string> names =
      (options.columns.empty() ? table : table.select(options.columns)).columns();
  if (options.columns.empty())
    std::erase_if(names, [&](const std::string& name) { return tables::is_key(table[name]); });
  if (std::ranges::count(names, label) == 0) names.push_back(label);
  if (names.size() == 1)
    throw InputError(fmt::format("the label '{}' is the only column; add a feature", label));
  held_out_count(table.places(), options.holdout);
  return table.select(names);
}

ModelColumns model_columns(const Table& table, const TrainOptions& options) {
  ModelColumns columns{
      .schema = {.kind = options.model, .hidden = estimator_of(options.model).hidden(options)}};
  for (const auto& [name, categories] : options.dictionaries) {
    if (categories.empty()) throw InputError(fmt::format("the dictionary of '{}' is empty", name));
    std::ranges::transform(categories,
                           std::back_inserter(columns.dictionaries[name_key(table[name].name())]),
                           composed);
  }
  std::vector<std::string> asked;
  asked.reserve(options.categorical.size());
  for (const std::string& name : options.categorical) asked.push_back(table[name].name());
  for (const mpc::Column& column : table.all()) {
    const std::string& name = column.name();
    const bool given = columns.dictionaries.contains(name_key(name));
    const bool text = !holds_numbers(column.type()) || std::ranges::count(asked, name) > 0;
    if (text && !given) columns.undefined.push_back(name);
    const bool is_label = same_name(name, options.label);
    (is_label ? columns.schema.label : columns.schema.features.emplace_back()).name = name;
    if (is_label) columns.classes = class_rule(options, name, text || given);
  }
  return columns;
}

TrainingData read_table(DisclosureLog& disclosure_log, const Table& table,
                        const TrainOptions& options) {
  const Table used = used_columns(own_rows_only(table), options);
  ModelColumns columns = model_columns(used, options);
  // Whoever is told the losses judges them, as a label's owner does.
  const std::vector<Party>& to = disclosure_log.to_caller().to;
  columns.schema.label.owners = to.empty() ? std::vector<Party>{0} : to;
  note_table(disclosure_log);
  disclosure_log.note_public(label_fact);
  TrainingRows rows(disclosure_log, used, std::move(columns), options);
  rows.require_min_group();
  return rows.read(table_rows_output, {to});
}

DataFrame coefficients_of(const Schema& schema, const OpenModel& model) {
  std::vector<std::string> inputs = input_names(schema);
  if (model.layers.size() > 1) return {Series("input", inputs)};
  inputs.emplace_back("(intercept)");
  std::vector<std::optional<double>> coefficients;
  coefficients.reserve(inputs.size());
  for (std::size_t j = 0; j < inputs.size(); ++j) coefficients.push_back(coefficient_of(model, j));
  std::vector<Series> columns{{"input", inputs}, {"coefficient", coefficients}};
  if (model.standard_errors.empty()) return DataFrame(columns);
  std::vector<std::optional<std::int64_t>> digits;
  digits.reserve(inputs.size());
  for (std::size_t j = 0; j < inputs.size(); ++j) digits.push_back(right_digits_of(model, j));
  columns.emplace_back("standard_error", model.standard_errors);
  columns.emplace_back("digits", digits);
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
  analytics::require_no_other_checkpoint(session, path);
  analytics::save_model(session, path, *model_);
}

std::string TrainedModel::kind() const { return std::string(name_of(model_->schema.kind)); }

std::string TrainedModel::label() const { return model_->schema.label.name; }

std::vector<std::string> TrainedModel::features() const { return feature_names(model_->schema); }

Training train(Session& session, const Table& table, const TrainingOptions& options) {
  analytics::require_recipient(session, options.to);
  const analytics::TrainOptions recipe = analytics::recipe_options(options);
  check_options(recipe);
  analytics::DisclosureLog disclosure_log(session, RevealOptions{options.to});
  const analytics::TrainOutcome outcome = fit_model(
      disclosure_log,
      analytics::read_table(disclosure_log, analytics::with_key(table, options.key), recipe),
      recipe);
  return analytics::training_of(report_of(outcome), outcome.shares.value());
}

}  // namespace mpc
