#pragma once

#include <string>
#include <utility>
#include <vector>

#include "analytics/describe/description.h"
#include "analytics/predict/prediction.h"
#include "analytics/train/training.h"
#include "bench/measure.h"

// What --json prints. The keys are a contract, which docs/cli.md lists.
namespace mpc::cli {

using BenchResults = std::vector<std::pair<bench::Case, bench::Measurement>>;

std::string train_json(const analytics::TrainReport& report);
std::string predict_json(const analytics::PredictReport& report);
std::string describe_json(const analytics::DescribeReport& report);
std::string bench_json(const BenchResults& results, LinkKind link);

}  // namespace mpc::cli
