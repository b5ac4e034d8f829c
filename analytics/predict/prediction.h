#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analytics/disclosure_log.h"
#include "analytics/models/model.h"
#include "analytics/progress.h"
#include "tercet/session.h"

namespace mpc::analytics {

struct PredictOptions {
  /// CSV files, or a daemon's datasets. Only its owner opens each.
  std::vector<std::string> files{};
  /// The party of each of `files`. If empty, parties 0, 1 and 2 in turn.
  std::vector<Party> owners{};
  /// One for each of `files`, or none. Not for datasets, which have their owners'.
  std::vector<CsvFormat> formats{};
  /// The column that names each row. Files with different columns are joined on it.
  std::optional<std::string> key{};
  /// As in `TrainOptions`.
  std::vector<std::string> file_keys{};
  bool by_position = false;
  /// The folder of a saved model, or its name on daemons.
  std::string model{};
  /// A party without a name here has the one that it had in training.
  PartyNames parties{};
  /// The number or name of the party that learns the predictions. Otherwise only the caller does.
  std::optional<std::string> to{};
  /// A CSV file for the predictions, which the caller writes.
  std::optional<std::string> output{};
  /// As in `TrainOptions`, for the rows that are predicted.
  std::int64_t least_rows = 0;
  /// Gives the keys of a file if it is the reader's own, and otherwise none. `predict` sets it.
  std::function<std::vector<std::string>(const Part&)> own_keys{};
  ProgressListener on_progress = [](const Progress&) {};
};

struct PredictReport {
  Schema schema;
  PartyNames parties;
  /// The party that the predictions were opened to. Then a daemon's client gets none of them.
  std::optional<Party> recipient{};
  /// How many rows were predicted.
  std::int64_t rows = 0;
  /// For each row: a quantity in the label's units, the probability of the larger of two classes,
  /// or the likeliest of more. Of stacked files, a party gets only its own rows. NaN for a row
  /// that is unmatched or misses a value.
  std::vector<double> predictions{};
  /// For more than two classes: each row's probabilities, in the order of the schema's classes.
  std::vector<std::vector<double>> probabilities{};
  /// With a key: its name, and each row's, if the rows are the reader's own.
  std::optional<std::string> key{};
  std::vector<std::string> keys{};
  /// Of the whole recipe; the seconds include reading the files.
  Cost cost{};
  Disclosures learned{};
};

/// Applies a saved model to the columns that it was trained on, and ignores any others. The caller
/// must act for all three parties.
PredictReport predict(Session& session, const PredictOptions& options);

}  // namespace mpc::analytics
