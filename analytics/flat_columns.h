#pragma once

#include <string>
#include <vector>

#include "analytics/fitting.h"

// A column's scale and its categories come from all of its file's rows. Once some are unmatched or
// dropped, an outlier among those may have left the others no digits, or a category no rows. Only
// the caller is told, since an owner could infer which of its rows were kept.
namespace mpc::analytics {

/// Opens the `flat_output`, and returns it if this is the caller.
std::vector<double> find_flat_columns(Ledger& ledger, const TrainingData& data);

/// A warning for each bit of it that is set. Throws InputError if it does not suit the schema.
std::vector<std::string> flat_warnings(const Schema& schema, const std::vector<double>& bits);

}  // namespace mpc::analytics
