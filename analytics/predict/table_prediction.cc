// The library's `predict`: its rows, and its result as a frame.
#include <algorithm>
#include <cmath>

#include "analytics/disclosures.h"
#include "analytics/joint/categories.h"
#include "analytics/joint/table_inputs.h"
#include "analytics/library_call.h"
#include "analytics/predict/prediction_table.h"
#include "analytics/recipes/outcomes.h"
#include "tercet/analytics.h"
#include "tercet/compare.h"
#include "tercet/relational.h"
#include "tercet/statistics.h"

namespace mpc {
namespace analytics {
namespace {

// The likeliest class of each row, as the data writes it.
Series class_series(const PredictReport& report, const std::string& name) {
  const Schema& schema = report.schema;
  std::vector<std::optional<std::int64_t>> values;
  std::vector<std::string> texts;
  for (const double prediction : report.predictions) {
    values.emplace_back(std::isnan(prediction) ? std::nullopt
                                               : std::optional(std::llround(prediction)));
    texts.push_back(values.back() ? class_name(schema, *values.back()) : "");
  }
  const bool numbers = schema.label.categories.empty() && schema.classes.back() != other_class;
  return numbers ? Series(name, values) : Series(name, texts);
}

DataFrame frame_of(const PredictReport& report) {
  const std::vector<std::string> names = prediction_names(report.schema);
  if (names.size() == 1) return {Series(names[0], report.predictions)};
  std::vector<Series> columns{class_series(report, names[0])};
  for (std::size_t k = 1; k < names.size(); ++k) {
    std::vector<std::optional<double>> cells;
    cells.reserve(report.probabilities.size());
    for (const std::vector<double>& row : report.probabilities)
      cells.push_back(row.empty() ? std::nullopt : std::optional(row[k - 1]));
    columns.emplace_back(names[k], cells);
  }
  return DataFrame(columns);
}

// The table's rows go first, so that the recipient does not see where they lay.
DataFrame predict_table(DisclosureLog& disclosure_log, const Model& model, const Table& table) {
  require_open_order(*table.rows());
  note_table(disclosure_log);
  disclosure_log.note_public(model_fact);
  const Schema& schema = model.schema;
  TableInputs inputs(disclosure_log, own_rows_only(table).select(feature_names(schema)),
                     dictionaries_in(schema));
  std::vector<Tensor> rows = inputs.rows();
  rows.push_back(inputs.usable());
  if (const tables::Mask& kept = table.rows()->kept) {
    for (Tensor& each : rows) each = sort_by(each, {descending(*kept)});
  }
  rows.push_back(count(table.mask()));
  rows = disclosure_log.keep_all("table", rows);
  const Tensor usable = rows.end()[-2];
  inputs.settle(disclosure_log, rows);

  const RevealOptions& to = disclosure_log.to_caller();
  PredictOutcome outcome{{.schema = schema, .parties = {}, .rows = table.places()}};
  outcome.scores = open_predictions(disclosure_log, model, inputs.select(feature_names(schema)),
                                    usable, to, [](const Progress&) {});
  const Results gaps = disclosure_log.run(Program("predict/gaps")
                                              .reveal(gaps_output, !usable, to)
                                              .reveal(table_rows_output, rows.back(), to));
  if (!gaps.has(gaps_output)) return {};
  outcome.gaps = gaps.at(gaps_output).values();
  PredictReport report = report_of(outcome);
  const auto count = static_cast<std::size_t>(gaps.at(table_rows_output).item());
  report.predictions.resize(count);
  report.probabilities.resize(std::min(count, report.probabilities.size()));
  return frame_of(report);
}

}  // namespace
}  // namespace analytics

Prediction predict(Session& session, const TrainedModel& model, const Table& table,
                   const RevealOptions& options) {
  analytics::require_recipient(session, options.to);
  analytics::DisclosureLog disclosure_log(session, options);
  DataFrame predictions = analytics::predict_table(disclosure_log, model.impl(), table);
  return {std::move(predictions), disclosure_log.cost(), disclosure_log.disclosures()};
}

}  // namespace mpc
