#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "analytics/predict/prediction_plan.h"
#include "analytics/recipes/outcomes.h"

// What `predict` does alike for every kind of model.
namespace mpc::analytics {

/// Of each tensor, the rows that the plan is for.
std::vector<Tensor> predicted_rows(const PredictionPlan& plan, std::vector<Tensor> tensors);

/// Opens `score` of each of the `blocks`, whose last tensor holds the bits of the usable rows.
std::vector<double> open_scores(DisclosureLog& disclosure_log, Batches blocks,
                                const std::function<Tensor(const Batch&)>& score,
                                const RevealOptions& recipients,
                                const ProgressListener& on_progress);

/// Opens the gaps, and completes a report that has its schema, parties and recipient.
PredictOutcome conclude_prediction(DisclosureLog& disclosure_log, const PredictOptions& options,
                                   const PredictionPlan& plan, const Tensor& usable,
                                   PredictOutcome outcome);

/// Runs `recipe` for a caller who acts for all three parties, and writes its file.
PredictReport predict_by(
    Session& session, const PredictOptions& options,
    const std::function<PredictOutcome(DisclosureLog&, const PredictOptions&)>& recipe);

RevealOptions to_recipient(std::optional<Party> recipient);

}  // namespace mpc::analytics
