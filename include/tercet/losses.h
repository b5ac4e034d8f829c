#pragma once

#include <cstdint>
#include <string>

#include "tercet/ops.h"

// The first argument of a loss is a secret number. Shapes never broadcast, since [n, 1] against [n]
// would give a wrong loss.
namespace mpc::layers {

/// (input - label)^2 for each element, with no factor 1/2 and no reduction. Both are secrets of one
/// shape.
Tensor square_error_cost(const Tensor& input, const Tensor& label, const NameOptions& options = {});

/// What becomes of the losses of the single elements or rows.
enum class Reduction : std::uint8_t { mean, sum, none };

struct LossOptions {
  Reduction reduction = Reduction::mean;
  std::string name{};
};

/// The squared error against a target of the same shape.
Tensor mse_loss(const Tensor& input, const Tensor& target, const LossOptions& options = {});

/// The cross-entropy of sigmoid(logits) against labels of the same shape, which are bits or
/// probabilities, or else a RangeError. It and its gradient are precise for any logits.
Tensor sigmoid_cross_entropy(const Tensor& logits, const Tensor& labels,
                             const LossOptions& options = {});

struct CrossEntropyOptions {
  /// The axis of the classes.
  std::int64_t axis = -1;
  Reduction reduction = Reduction::mean;
  std::string name{};
};

/// The cross-entropy of softmax(logits) against secret labels, with one loss for each row. Soft
/// labels are probabilities in the shape of the logits. Hard labels are integer class ids, and lack
/// the class axis or have 1 there. Any other value ends the run with RangeError.
Tensor softmax_cross_entropy(const Tensor& logits, const Tensor& labels,
                             const CrossEntropyOptions& options = {});

/// The same for probabilities. Prefer the loss on logits, which keeps small probabilities.
Tensor cross_entropy(const Tensor& probabilities, const Tensor& labels,
                     const CrossEntropyOptions& options = {});

}  // namespace mpc::layers
