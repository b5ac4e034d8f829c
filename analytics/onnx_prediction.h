#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analytics/prediction.h"

namespace mpc::analytics {

struct OnnxOptions {
  /// The number or name of the party whose secret the weights are. Otherwise they are public.
  std::optional<std::string> owner{};
  /// What fills the model's inputs, in order. By default the columns that they are named after, and
  /// failing that every column but the key.
  std::vector<std::string> columns{};
  /// Turns the model's output into probabilities.
  bool logits = false;
};

/// `predict`, where `options.model` is an ONNX file.
PredictReport predict_onnx(Session& session, const PredictOptions& options,
                           const OnnxOptions& onnx);

}  // namespace mpc::analytics
