#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analytics/describe/description.h"
#include "analytics/predict/onnx_prediction.h"
#include "analytics/train/training.h"

// Each command writes its results to standard output, and throws mpc::Error if it fails.
namespace mpc::cli {

/// On three local parties.
void run_train(const analytics::TrainOptions& options, bool json);
void run_predict(const analytics::PredictOptions& options, bool json);
void run_predict(const analytics::PredictOptions& options, const analytics::OnnxOptions& onnx,
                 bool json);
void run_describe(const analytics::DescribeOptions& options, bool json);

struct Printing {
  /// The folder of a saved model, or the file of the predictions.
  std::optional<std::string> path{};
  bool json = false;
  /// Whether the parties were local.
  bool local = false;
};
void print_train(const analytics::TrainReport& report, const Printing& printing);
void print_predict(const analytics::PredictReport& report, const Printing& printing);
void print_describe(const analytics::DescribeReport& report, const Printing& printing);

struct BenchArguments {
  std::vector<std::string> names;
  std::optional<std::int64_t> size;
  bool json = false;
  bool wide_area = false;
  std::string link = "grpc";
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
