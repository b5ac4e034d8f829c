#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analytics/predict/prediction.h"

namespace mpc::analytics {

struct OnnxOptions {
  /// The number or name of the party whose secret the weights are. Otherwise they are public.
  std::optional<std::string> owner{};
  /// What fills the model's inputs, in order. Without it, each input must take one column, and gets
  /// that of its name or else the only one.
  std::vector<std::string> columns{};
  /// Turns the model's output into probabilities.
  bool logits = false;
  /// The output to report. It is needed if several could be the model's prediction.
  std::optional<std::string> output{};
};

/// `predict`, where `options.model` is an ONNX file.
PredictReport predict_onnx(Session& session, const PredictOptions& options,
                           const OnnxOptions& onnx);

}  // namespace mpc::analytics
