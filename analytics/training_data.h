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
  std::optional<Classes> classes;
  RevealOptions label_owners;
};

/// Reads, joins and filters the files.
TrainingData read_training_data(Ledger& ledger, const TrainOptions& options);

}  // namespace mpc::analytics
