#pragma once

#include <string>
#include <vector>

#include "analytics/predict/prediction.h"

namespace mpc::analytics {

/// The columns that a model gives for each row.
std::vector<std::string> prediction_names(const Schema& schema);

/// The predictions as a header and rows, with empty cells where there is none.
std::vector<std::vector<std::string>> prediction_table(const PredictReport& report);

/// Writes that as a CSV file, whole or not at all. A spreadsheet finds no formula in it.
void write_predictions(const std::string& path, const PredictReport& report);

}  // namespace mpc::analytics
