#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analytics/classes.h"
#include "analytics/holdout.h"
#include "analytics/layout.h"
#include "analytics/model.h"
#include "analytics/pooling.h"
#include "analytics/training.h"

// What `train` gives the recipe for each kind of model, and gets back.
namespace mpc::analytics {

// What the account of openings calls the outputs that several recipes have.
inline constexpr const char* loss_output = "the loss at each step";
inline constexpr const char* held_out_loss_output = "the loss on the held-out rows";
inline constexpr const char* magnitude_output = "the label's magnitude";
inline constexpr const char* spread_output = "the label's spread";

inline constexpr const char* held_out_hint =
    "a held-out row is too far from the training rows to be scored; look for a value that is "
    "thousands of times the others of its column";

/// Every row of the joint table, on shares.
struct TrainingData {
  Layout layout;
  Schema schema;
  RowSplit split;
  Columns features;
  Columns label;
  /// As in `PooledTable`.
  double column_norm = 1;
  /// Whether the owners have centred the columns.
  bool centered = false;
  std::optional<Classes> classes;
  RevealOptions label_owners;
};

struct Fit {
  /// It may be missing unless the model `meets_new_rows`.
  std::optional<Model> model;
  Score training;
  std::optional<Score> held_out;
  std::vector<double> loss_history;
  std::vector<std::string> warnings;
};

/// Whether the model will be used on other rows than it is trained on.
inline bool meets_new_rows(const TrainOptions& options) {
  return options.holdout > 0 || options.save;
}

/// What the model's network reads for the held-out rows.
inline Tensor held_out_inputs(Ledger& ledger, const TrainingData& data, const Model& model) {
  return standardize(ledger, model.input,
                     keep_rows(ledger, data.features.mantissas, data.split.held_out),
                     input_bits(model.schema.kind));
}

}  // namespace mpc::analytics
