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
  /// Whether a column holds reals that were computed on shares.
  bool has_rounded = false;
};

/// Reads, joins and filters the files.
TrainingData read_training_data(DisclosureLog& disclosure_log, const TrainOptions& options);
/// The same for a table, in place of the files that `options` would name.
TrainingData read_training_data(DisclosureLog& disclosure_log, const Table& table,
                                const TrainOptions& options);

/// Throws InputError if its features, with their categories, give a model nothing to read.
void require_inputs(const Schema& schema);

}  // namespace mpc::analytics
