#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analytics/classes.h"
#include "analytics/holdout.h"
#include "analytics/pooling.h"
#include "analytics/training_plan.h"
#include "analytics/usable_rows.h"

namespace mpc::analytics {

/// The usable rows of the joint table, on shares.
struct TrainingData {
  Schema schema;
  RowCounts counts;
  RowSplit split;
  Columns features;
  Columns label;
  /// As in `PooledTable`.
  double column_norm = 1;
  /// Whether the owners have centred the columns over just these rows.
  bool centered = false;
  std::optional<Classes> classes;
  RevealOptions label_owners;
};

/// Reads, joins and filters the files. `warnings` gets each file's, at its owner.
TrainingData read_training_data(Ledger& ledger, const TrainOptions& options,
                                std::vector<std::vector<std::string>>& warnings);

}  // namespace mpc::analytics
