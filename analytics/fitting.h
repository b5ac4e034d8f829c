#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analytics/model.h"
#include "analytics/phrases.h"
#include "analytics/rounding.h"
#include "analytics/training_data.h"

// What `train` gives the recipe for each kind of model, and gets back.
namespace mpc::analytics {

inline constexpr const char* held_out_hint =
    "a held-out row is too far from the training rows to be scored; look for a value that is "
    "thousands of times the others of its column";

/// At a party that holds none of the label, every score is NaN.
struct Fit {
  /// It may be missing unless the model `meets_new_rows`.
  std::optional<Model> model;
  Score training;
  std::optional<Score> held_out;
  std::vector<double> loss_history;
  std::vector<std::string> warnings;
  std::optional<Rounding> rounding;
  /// The `errors_output`, at the caller.
  std::vector<double> errors;
};

/// What the model's network reads for the held-out rows.
inline Tensor held_out_inputs(Ledger& ledger, const TrainingData& data, const Model& model) {
  return standardize(ledger, model.input,
                     keep_rows(ledger, data.features.mantissas, data.split.held_out),
                     input_bits(model.schema.kind));
}

}  // namespace mpc::analytics
