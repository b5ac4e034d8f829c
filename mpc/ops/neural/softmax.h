#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "mpc/ops/exact.h"
#include "mpc/ops/expression.h"

// What softmax shares with the cross-entropy of a softmax.
namespace mpc {

inline constexpr std::string_view bad_label =
    "a label is outside [0, 1]: soft labels are probabilities";
inline constexpr std::string_view impossible_class =
    "a labelled class has a probability of zero or less: use softmax_cross_entropy on the logits";

/// The rows of a node's first operand, along its attribute `axis`.
struct SoftmaxRows {
  explicit SoftmaxRows(const Node& node);

  /// The sum of each row, with the axis kept.
  Tensor total(const Tensor& x) const;

  Shape shape;
  Ints axes;
  /// With extent 1 on the axis.
  Shape kept;
  /// For each element, its row.
  View spread;
  std::int64_t length;
};

/// The work on the rows of x, which is done once for all the ops that need it. x is not empty.
struct Exponentials {
  static Exponentials of(Expr x, const SoftmaxRows& rows);

  /// x less the greatest of its row.
  Expr gap;
  /// e^gap, with at least 27 fraction bits.
  Expr terms;
  /// For each row, their sum and its logarithm to base 2.
  Expr total;
  Expr log_total;
};

std::vector<Exact> exact_log_softmax(const Array& x, const SoftmaxRows& rows);

}  // namespace mpc
