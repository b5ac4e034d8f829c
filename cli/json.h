#pragma once

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "analytics/linear_regression.h"
#include "bench/measure.h"

// What --json prints. The keys are a contract, which docs/cli.md lists.
namespace mpc::cli {

using BenchResults = std::vector<std::pair<bench::Case, bench::Measurement>>;

std::string train_json(const analytics::TrainReport& report,
                       const std::array<std::string, 3>& party_names);
std::string bench_json(const BenchResults& results);

}  // namespace mpc::cli
