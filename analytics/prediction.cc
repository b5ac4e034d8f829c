#include "analytics/prediction.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <span>

#include "analytics/destinations.h"
#include "analytics/hints.h"
#include "analytics/layout.h"
#include "analytics/outcomes.h"
#include "analytics/phrases.h"
#include "analytics/pooling.h"
#include "analytics/prediction_plan.h"
#include "analytics/recipe.h"
#include "mpc/io/atomic_file.h"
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

std::vector<double> open_scores(Ledger& ledger, const Model& model, const Tensor& inputs,
                                const RevealOptions& recipient,
                                const ProgressListener& on_progress) {
  const std::int64_t rows = inputs.shape()[0];
  std::vector<double> scores;
  std::int64_t done = 0;
  BatchLoop(ledger, ledger.session().batches({inputs}, block_rows, {.shuffle = false}),
            [&](const Batch& block) {
              return Program("predict").reveal(predictions_output, scores_of(model, block[0]),
                                               recipient);
            })
      .run([&](const Results& results) {
        done = std::min(rows, done + block_rows);
        on_progress({"predicting", static_cast<double>(done) / static_cast<double>(rows)});
        if (!results.has(predictions_output)) return;
        const Array block = results.at(predictions_output);
        scores.insert(scores.end(), block.reals().begin(), block.reals().end());
      });
  if (!model.output) return scores;

  const Results results = ledger.run(
      Program("predict/units").reveal(trained_magnitude_output, model.output->exponent, recipient));
  if (!results.has(trained_magnitude_output)) return {};
  return in_label_units(std::move(scores), results.at(trained_magnitude_output));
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

PredictOutcome run_prediction(Ledger& ledger, const PredictOptions& options) {
  options.on_progress({"reading", 0});
  const Model model = load_model(ledger.session(), options.model);
  const PartyNames names = party_names(options, model.schema);
  const std::optional<Party> party = find_recipient(options, names);
  RevealOptions recipient;
  if (party) recipient.to = {*party};

  const Layout layout = lay_out(ledger.session(), options.files, options.owners,
                                feature_names(model.schema), options.formats);
  const std::vector<std::int64_t> features = find_features(layout, model.schema);
  const std::vector<std::int64_t> rows = rows_for(layout, party, names);
  ledger.note_public(layout_fact);
  ledger.note_public(model_fact);
  Columns columns = select_columns(pool(ledger, layout), features);
  columns.mantissas = take(columns.mantissas, constant(rows));

  std::vector<double> scores = with_hint(
      "a value is too far from those that the model was trained on; check each column's unit, and "
      "look for codes such as 999999999 that stand for a missing value",
      [&] {
        const Tensor inputs =
            standardize(ledger, model.input, to_units_of(ledger, model.input, columns),
                        input_bits(model.schema.kind));
        return open_scores(ledger, model, inputs, recipient, options.on_progress);
      });
  return {.report = {.schema = model.schema,
                     .parties = names,
                     .recipient = party,
                     .rows = std::ssize(rows),
                     .cost = ledger.cost(),
                     .learned = ledger.disclosures()},
          .scores = std::move(scores)};
}

PredictReport report_of(const PredictOutcome& outcome) {
  PredictReport report = outcome.report;
  if (outcome.scores.empty()) return report;
  const std::int64_t classes = std::ssize(report.schema.classes);
  const std::int64_t width = classes > 2 ? classes : 1;
  const std::int64_t count = std::ssize(outcome.scores);
  if (count % width != 0 || count / width != report.rows) {
    throw InputError(fmt::format("the result has {} scores for {} rows; fetch all of it again",
                                 count, report.rows));
  }
  if (classes > 2) {
    choose_classes(report, outcome.scores);
  } else {
    report.predictions = outcome.scores;
  }
  return report;
}

PredictReport predict(Session& session, const PredictOptions& options) {
  if (options.output) {
    std::vector<std::string> inputs = options.files;
    inputs.push_back(options.model);
    require_output_destination(*options.output, inputs);
  }
  Ledger ledger(session);
  PredictReport report = report_of(run_prediction(ledger, options));
  if (options.output) write_predictions(*options.output, report);
  return report;
}

void write_predictions(const std::string& path, const PredictReport& report) {
  std::string text;
  for (const auto& cells : prediction_table(report)) {
    text += fmt::format("{}\n", fmt::join(cells, ","));
  }
  // Through a symbolic link, as the check went, and not over it.
  AtomicFile file(std::filesystem::weakly_canonical(std::filesystem::absolute(path)));
  file.write(std::as_bytes(std::span(text)));
  file.commit();
}

std::vector<std::vector<std::string>> prediction_table(const PredictReport& report) {
  const std::vector<std::int64_t>& classes = report.schema.classes;
  std::vector<std::vector<std::string>> table{{"row", "prediction"}};
  if (classes.size() > 2) {
    for (const std::int64_t value : classes)
      table[0].push_back(fmt::format("probability_{}", value));
  }
  // Six decimals are all that a probability has. A quantity may have a large offset.
  const auto probability = [](double value) { return fmt::format("{:.6f}", value); };
  for (std::size_t row = 0; row < report.predictions.size(); ++row) {
    const double prediction = report.predictions[row];
    table.push_back({std::to_string(row + 1), classes.size() == 2
                                                  ? probability(prediction)
                                                  : fmt::format("{:.10g}", prediction)});
    if (classes.size() <= 2) continue;
    for (const double value : report.probabilities[row]) table.back().push_back(probability(value));
  }
  return table;
}

}  // namespace mpc::analytics
