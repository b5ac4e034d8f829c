#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analytics/describe/description_plan.h"
#include "analytics/disclosure_log.h"
#include "analytics/predict/prediction.h"
#include "analytics/recipes/old_warnings.h"
#include "analytics/train/training.h"
#include "analytics/train/training_data.h"

// The recipes themselves, for a caller who acts for all three parties or for one. An outcome holds
// what was opened to that caller. They touch no file but through the session.
namespace mpc::analytics {

struct TrainOutcome {
  /// Its scores are known only to the label's owners.
  TrainReport report{};
  /// The `idle_output`, the `model_output` and the `errors_output`, at the caller.
  std::vector<double> idle{};
  std::vector<double> model{};
  std::vector<double> errors{};
  /// With `keeps_model`.
  std::optional<Model> shares{};

  /// Only in results of format 1: each file's warnings from its owner, and the `flat_output`.
  std::vector<std::vector<std::string>> column_warnings{};
  std::optional<Rounding> rounding{};
  std::vector<double> flat{};
};

TrainOutcome run_training(DisclosureLog& disclosure_log, const TrainOptions& options);
/// Its two halves.
TrainingData read_training_data(DisclosureLog& disclosure_log, const TrainOptions& options);
TrainOutcome fit_model(DisclosureLog& disclosure_log, const TrainingData& data,
                       const TrainOptions& options);
/// The report with all its warnings.
TrainReport report_of(const TrainOutcome& outcome);

struct PredictOutcome {
  /// Without predictions.
  PredictReport report{};
  /// Row by row: probabilities, or a quantity in the label's units. Empty but for their recipient.
  std::vector<double> scores{};
  /// Likewise, 1 for each row that has none.
  std::vector<double> gaps{};
};

PredictOutcome run_prediction(DisclosureLog& disclosure_log, const PredictOptions& options);
/// The `scores` of new rows, at their recipients. `usable` is [rows, 1].
std::vector<double> open_predictions(DisclosureLog& disclosure_log, const Model& model,
                                     const Columns& columns, const Tensor& usable,
                                     const RevealOptions& recipients,
                                     const ProgressListener& on_progress);
/// Throws InputError if there are scores, but not those of the report's rows.
PredictReport report_of(const PredictOutcome& outcome);

struct DescribeOutcome {
  /// Without figures.
  DescribeReport report{};
  /// The `figures_output` and the `groups_output`, at the caller.
  std::vector<std::int64_t> words{};
  std::vector<std::int64_t> labels{};
  /// Of a `Table`: for each column, the `OrderCodes::fraction_bits` of its least and greatest.
  std::vector<std::optional<int>> fixed_point{};
};

DescribeOutcome run_description(DisclosureLog& disclosure_log, const DescribeOptions& options);
DescribeOutcome run_description(DisclosureLog& disclosure_log, const DescriptionPlan& plan,
                                const ProgressListener& on_progress);
/// Throws InputError if the words are not those of the report's columns.
DescribeReport report_of(const DescribeOutcome& outcome);

/// The scores of a quantity in the label's units, given its `trained_magnitude_output`.
std::vector<double> in_label_units(std::vector<double> scores, const Array& magnitude);

}  // namespace mpc::analytics
