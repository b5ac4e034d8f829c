#include "analytics/predict/scoring.h"

#include <algorithm>

#include "analytics/destinations.h"
#include "analytics/disclosures.h"
#include "analytics/predict/prediction_table.h"
#include "mpc/io/columns/text_columns.h"
#include "tercet/compare.h"
#include "tercet/nn.h"

namespace mpc::analytics {

std::vector<Tensor> predicted_rows(const PredictionPlan& plan, std::vector<Tensor> tensors) {
  const Tensor rows = constant(plan.rows);
  for (Tensor& tensor : tensors) tensor = take(tensor, rows);
  return tensors;
}

std::vector<double> open_scores(DisclosureLog& disclosure_log, Batches blocks,
                                const std::function<Tensor(const Batch&)>& score,
                                const RevealOptions& recipients,
                                const ProgressListener& on_progress) {
  const auto count = static_cast<double>(blocks.size());
  std::vector<double> scores;
  double done = 0;
  BatchLoop(disclosure_log, std::move(blocks), [&](const Batch& block) {
    return Program("predict").reveal(predictions_output,
                                     where(block.tensors.back(), score(block), 0), recipients);
  }).run([&](const Results& results) {
    on_progress({"predicting", ++done / count});
    if (results.has(predictions_output))
      std::ranges::copy(results.at(predictions_output).values(), std::back_inserter(scores));
  });
  return scores;
}

PredictOutcome conclude_prediction(DisclosureLog& disclosure_log, const PredictOptions& options,
                                   const PredictionPlan& plan, const Tensor& usable,
                                   PredictOutcome outcome) {
  PredictReport& report = outcome.report;
  const Results gaps = disclosure_log.run(
      Program("predict/gaps").reveal(gaps_output, !usable, to_recipient(report.recipient)));
  if (gaps.has(gaps_output)) outcome.gaps = gaps.at(gaps_output).values();
  report.rows = std::ssize(plan.rows);
  report.key = plan.layout.parts[plan.parts.front()].key;
  report.cost = disclosure_log.cost();
  report.learned = disclosure_log.disclosures();
  for (const std::size_t part : plan.parts) {
    if (!options.key || !options.own_keys || outcome.scores.empty()) break;
    std::ranges::move(options.own_keys(plan.layout.parts[part]), std::back_inserter(report.keys));
  }
  if (std::ssize(report.keys) != report.rows) report.keys.clear();
  return outcome;
}

PredictReport predict_by(
    Session& session, const PredictOptions& options,
    const std::function<PredictOutcome(DisclosureLog&, const PredictOptions&)>& recipe) {
  if (options.output) {
    std::vector<std::string> inputs = options.files;
    inputs.push_back(options.model);
    require_output_destination(*options.output, OutputKind::predictions, inputs);
  }
  PredictOptions with_keys = options;
  with_keys.own_keys = [&](const Part& part) {
    return read_texts(part.path, part.key.value(), part.format);
  };
  DisclosureLog disclosure_log(session);
  PredictReport report = report_of(recipe(disclosure_log, with_keys));
  if (options.output) write_predictions(*options.output, report);
  return report;
}

RevealOptions to_recipient(std::optional<Party> recipient) {
  return recipient ? RevealOptions{.to = {*recipient}} : RevealOptions();
}

}  // namespace mpc::analytics
