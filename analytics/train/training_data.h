#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analytics/joint/pooling.h"
#include "analytics/joint/usable_rows.h"
#include "analytics/train/classes.h"
#include "analytics/train/holdout.h"
#include "analytics/train/training_plan.h"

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
TrainingData read_training_data(DisclosureLog& disclosure_log, const TrainOptions& options);

}  // namespace mpc::analytics
