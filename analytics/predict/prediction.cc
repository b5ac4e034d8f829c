#include "analytics/predict/prediction.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <limits>

#include "analytics/disclosures.h"
#include "analytics/joint/joint_table.h"
#include "analytics/joint/pairing.h"
#include "analytics/joint/people.h"
#include "analytics/joint/table_inputs.h"
#include "analytics/joint/usable_rows.h"
#include "analytics/library_call.h"
#include "analytics/predict/prediction_plan.h"
#include "analytics/predict/scoring.h"
#include "analytics/recipes/outcomes.h"
#include "analytics/with_context.h"
#include "tercet/error.h"
#include "tercet/math.h"
#include "tercet/nn.h"

namespace mpc::analytics {
namespace {

Tensor scores_of(const Model& model, const Tensor& inputs) {
  const Tensor outputs = model.network(inputs);
  if (model.output) return restore(*model.output, outputs);
  return outputs.shape()[1] == 1 ? sigmoid(outputs) : softmax(outputs);
}

std::vector<double> open_outputs(DisclosureLog& disclosure_log, const Model& model,
                                 const Tensor& inputs, const Tensor& usable,
                                 const RevealOptions& recipients,
                                 const ProgressListener& on_progress) {
  std::vector<double> scores = open_scores(
      disclosure_log,
      disclosure_log.session().batches({inputs, usable}, block_rows, {.shuffle = false}),
      [&](const Batch& block) { return scores_of(model, block[0]); }, recipients, on_progress);
  if (!model.output) return scores;

  const Results results =
      disclosure_log.run(Program("predict/units")
                             .reveal(trained_magnitude_output, model.output->exponent, recipients));
  if (!results.has(trained_magnitude_output)) return {};
  return in_label_units(std::move(scores), results.at(trained_magnitude_output));
}

struct ModelRows {
  Columns columns;
  Tensor usable;
};

ModelRows rows_of(DisclosureLog& disclosure_log, const PredictionPlan& plan, const Table& table,
                  const Schema& schema) {
  TableInputs inputs(disclosure_log, table, plan.layout.dictionaries);
  std::vector<Tensor> rows = inputs.rows();
  rows.push_back(inputs.usable());
  rows = disclosure_log.keep_all("rows", predicted_rows(plan, rows));
  inputs.settle(disclosure_log, rows);
  return {inputs.select(feature_names(schema)), rows.back()};
}

// An owner refuses a category that the model lacks, although its row may have no partner. Only the
// parties together can tell, which costs more, and in a job would tell the owner whether it
// matched.
ModelRows read_rows(DisclosureLog& disclosure_log, const PredictionPlan& plan, const Table& table,
                    const Schema& schema) {
  try {
    return rows_of(disclosure_log, plan, table, schema);
  } catch (const InputError&) {
    if (!plan.layout.joined || plan.layout.dictionaries.empty() || disclosure_log.in_job()) throw;
    const std::exception_ptr refusal = std::current_exception();
    try {
      return rows_of(disclosure_log, plan, own_rows_only(table), schema);
    } catch (const RangeError&) {
      std::rethrow_exception(refusal);
    }
  }
}

void choose_classes(PredictReport& report, const std::vector<double>& scores) {
  const std::vector<std::int64_t>& classes = report.schema.classes;
  for (auto row = scores.begin(); row != scores.end(); row += std::ssize(classes)) {
    const auto& probabilities = report.probabilities.emplace_back(row, row + std::ssize(classes));
    const auto best = std::ranges::max_element(probabilities) - probabilities.begin();
    report.predictions.push_back(static_cast<double>(classes.at(static_cast<std::size_t>(best))));
  }
}

}  // namespace

std::vector<double> in_label_units(std::vector<double> scores, const Array& magnitude) {
  const double unit = std::exp2(magnitude.item());
  for (double& score : scores) score *= unit;
  return scores;
}

std::vector<double> open_predictions(DisclosureLog& disclosure_log, const Model& model,
                                     const Columns& columns, const Tensor& usable,
                                     const RevealOptions& recipients,
                                     const ProgressListener& on_progress) {
  return with_context(
      "a value is too far from those that the model was trained on; check each column's unit, and "
      "look for codes such as 999999999 that stand for a missing value",
      [&] {
        const Tensor inputs = network_inputs(disclosure_log, model, columns, usable);
        return open_outputs(disclosure_log, model, inputs, usable, recipients, on_progress);
      });
}

PredictOutcome run_prediction(DisclosureLog& disclosure_log, const PredictOptions& options) {
  options.on_progress({"reading", 0});
  const Model model = load_model(disclosure_log.session(), options.model);
  const PartyNames names = party_names(options, model.schema);
  const std::optional<Party> party = find_recipient(options, names);

  const PredictionPlan plan =
      plan_prediction(lay_out(disclosure_log.session(), options.files, options.owners,
                              selection_of(options, model.schema), options.formats),
                      model.schema, party, names);
  const Layout& layout = plan.layout;
  disclosure_log.note_public(layout_fact);
  disclosure_log.note_public(model_fact);
  require_rows_line_up(disclosure_log, layout);
  const Table table = joint_table(disclosure_log, layout, {.base = plan.parts.front()});
  const auto [columns, usable] = read_rows(disclosure_log, plan, table, model.schema);
  require_floor(disclosure_log, {.people = options.least_rows}, usable,
                predicted_rows(plan, keys_of_people(table)));

  PredictOutcome outcome{{.schema = model.schema, .parties = names, .recipient = party}};
  outcome.scores = open_predictions(disclosure_log, model, columns, usable, to_recipient(party),
                                    options.on_progress);
  return conclude_prediction(disclosure_log, options, plan, usable, std::move(outcome));
}

PredictReport report_of(const PredictOutcome& outcome) {
  PredictReport report = outcome.report;
  if (outcome.scores.empty()) return report;
  const std::int64_t classes = std::ssize(report.schema.classes);
  const std::int64_t width = classes > 2 ? classes : 1;
  const std::int64_t count = std::ssize(outcome.scores);
  if (count % width != 0 || count / width != report.rows ||
      std::ssize(outcome.gaps) > report.rows) {
    throw InputError(fmt::format("the result has {} scores for {} rows; fetch all of it again",
                                 count, report.rows));
  }
  if (classes > 2) {
    choose_classes(report, outcome.scores);
  } else {
    report.predictions = outcome.scores;
  }
  for (std::size_t row = 0; row < outcome.gaps.size(); ++row) {
    if (outcome.gaps[row] == 0) continue;
    report.predictions[row] = std::numeric_limits<double>::quiet_NaN();
    if (classes > 2) report.probabilities[row].clear();
  }
  return report;
}

PredictReport predict(Session& session, const PredictOptions& options) {
  return predict_by(session, options, run_prediction);
}

}  // namespace mpc::analytics
