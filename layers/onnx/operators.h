#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "layers/onnx/call.h"

namespace mpc::onnx {

using Outputs = std::vector<Tensor>;

/// How one ONNX op is built from ours.
struct Operator {
  /// Null for one that `rewrite` always replaces.
  Outputs (*build)(const Call&) = nullptr;
  /// Those that it understands, between spaces, as NAME or NAME=VALUE|VALUE. No other is ignored.
  std::string_view attributes{};
  std::size_t most_outputs = 1;
  /// From this one on, an input that is a constant is part of the architecture, and no weight.
  std::size_t first_setting = SIZE_MAX;
};

using Operators = std::map<std::string, Operator>;

/// A family to a file.
Operators arithmetic_operators();
Operators indexing_operators();
Operators neural_operators();
Operators reduction_operators();
Operators rewritten_operators();
Operators shape_operators();
Operators spatial_operators();
const Operators& all_operators();

/// What `rewrite` makes of a batch normalisation. No file can name it.
inline constexpr const char* channel_affine = "BatchNormalization, folded";

/// What is unsupported about a step, such as "LSTM" or "Pad with mode=x".
Texts objections_to(const Step& step);

/// The outputs of a step. An error gains the names of the file and the node.
Outputs build_step(const Network& network, const Step& step,
                   std::vector<std::optional<Tensor>> inputs);
/// Rethrows the current Error with those names.
[[noreturn]] void rethrow_at(const Network& network, const Step& step);

}  // namespace mpc::onnx
