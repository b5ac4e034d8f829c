#include "analytics/train/training.h"

#include <fmt/format.h>

#include "analytics/destinations.h"
#include "analytics/disclosures.h"
#include "analytics/joint/joint_table.h"
#include "analytics/joint/pairing.h"
#include "analytics/models/estimator.h"
#include "analytics/recipes/outcomes.h"
#include "tercet/error.h"

namespace mpc::analytics {
namespace {

template <class Choice>
Choice choice_named(std::string_view what, std::string_view name, Choice one, Choice other) {
  if (name == name_of(one)) return one;
  if (name == name_of(other)) return other;
  throw InputError(
      fmt::format("{} is '{}', but must be {} or {}", what, name, name_of(one), name_of(other)));
}

}  // namespace

Objective objective_named(std::string_view name) {
  return choice_named("task", name, Objective::classify, Objective::regress);
}

Solver solver_named(std::string_view name) {
  return choice_named("solver", name, Solver::direct, Solver::sgd);
}

TrainingData read_training_data(DisclosureLog& disclosure_log, const TrainOptions& options) {
  const TrainingPlan plan =
      plan_training(options, lay_out(disclosure_log.session(), options.files, options.owners,
                                     selection_of(options), options.formats));
  disclosure_log.note_public(layout_fact);
  disclosure_log.note_public(label_fact);
  for (const std::string& fact : passed_on(plan)) disclosure_log.note_passed_on(fact);
  const Table table = joint_table(disclosure_log, plan.layout);
  require_rows_line_up(disclosure_log, plan.layout);
  return TrainingRows(disclosure_log, table,
                      {plan.schema, plan.layout.dictionaries, plan.undefined, plan.classes},
                      options)
      .read(matches_output, {.to = plan.schema.label.owners});
}

TrainOutcome run_training(DisclosureLog& disclosure_log, const TrainOptions& options) {
  check_options(options);
  options.on_progress({"reading", 0});
  return fit_model(disclosure_log, read_training_data(disclosure_log, options), options);
}

TrainOutcome fit_model(DisclosureLog& disclosure_log, const TrainingData& data,
                       const TrainOptions& options) {
  options.on_progress({"scaling", 0});
  const ScaledData scaled = scale_training_rows(disclosure_log, data);
  const Fit fit = estimator_of(options.model).fit(disclosure_log, data, scaled, options);
  TrainOutcome outcome{.idle = find_idle_features(disclosure_log, data.schema, scaled, fit)};
  if (options.save) save_model(disclosure_log.session(), *options.save, fit.model.value());
  if (options.reveal_model) outcome.model = reveal_model(disclosure_log, fit.model.value());
  outcome.errors = fit.errors;
  if (options.keeps_model) outcome.shares = fit.model;
  outcome.report = {.schema = data.schema,
                    .rows = std::ssize(data.split.training),
                    .training = fit.training,
                    .matched_rows = data.counts.matched,
                    .dropped_rows = data.counts.dropped,
                    .held_out_rows = data.split.held_out,
                    .held_out = fit.held_out,
                    .loss_history = fit.loss_history,
                    .direct = fit.direct,
                    .warnings = {},
                    .cost = disclosure_log.cost(),
                    .learned = disclosure_log.disclosures()};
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
  if (!outcome.idle.empty())
    std::ranges::copy(idle_warnings(report.schema, outcome.idle), std::back_inserter(warnings));
  if (report.schema.format == 1 && !outcome.errors.empty() &&
      outcome.errors.back() + 2 < static_cast<double>(outcome.errors.size())) {
    warnings.emplace_back(
        "some columns are constant or collinear, so their coefficients are one choice among many; "
        "leave out one of those that have no standard error");
  }
  std::ranges::copy(category_warnings(report.schema), std::back_inserter(warnings));
  report.warnings.insert(report.warnings.begin(), warnings.begin(), warnings.end());
  const std::vector<double>& losses = report.loss_history;
  if (estimator_of(report.schema.kind).traits.least_squares && !losses.empty() &&
      losses.front() > 0) {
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
  DisclosureLog disclosure_log(session);
  return report_of(run_training(disclosure_log, options));
}

}  // namespace mpc::analytics
