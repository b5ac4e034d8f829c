#pragma once

#include <cstddef>
#include <map>
#include <set>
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
  /// The inputs that decide what is computed, such as a shape. They belong to the architecture.
  std::set<std::size_t> settings{};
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

/// Whether a step reads the shape of its input, and none of its values.
bool reads_only_shape(const Step& step);
/// Whether a step's results are elements of its data, unchanged.
bool moves_elements(const Step& step);

/// The values of a step's result, which must follow from constants and shapes, rounded to the
/// file's float type. In float32, 10 * 0.7 is 7; in double precision that 0.7 gives less.
Array evaluate_as_in_file(const Step& step, const Tensor& result);

/// The outputs of a step. An error gains the names of the file and the node.
Outputs build_step(const Network& network, const Step& step,
                   std::vector<std::optional<Tensor>> inputs);
/// Rethrows the current Error with those names.
[[noreturn]] void rethrow_at(const Network& network, const Step& step);

}  // namespace mpc::onnx
