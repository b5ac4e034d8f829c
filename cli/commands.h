#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analytics/prediction.h"
#include "analytics/training.h"

// Each command writes its results to standard output, and throws mpc::Error if it fails.
namespace mpc::cli {

struct TrainArguments {
  analytics::TrainOptions options;
  bool json = false;
};
void run_train(const TrainArguments& arguments);

struct PredictArguments {
  analytics::PredictOptions options;
  bool json = false;
};
void run_predict(const PredictArguments& arguments);

struct BenchArguments {
  std::vector<std::string> names;
  std::optional<std::int64_t> size;
  bool json = false;
};
void run_bench(const BenchArguments& arguments);

struct InitArguments {
  std::string directory;
  /// Three addresses, or none for the defaults.
  std::vector<std::string> hosts;
  bool allow_all = false;
};
void run_init(const InitArguments& arguments);

}  // namespace mpc::cli
