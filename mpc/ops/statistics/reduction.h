#pragma once

#include <cstdint>
#include <vector>

#include "mpc/core/kernels/strided.h"
#include "mpc/graph/op_def.h"
#include "tercet/ops.h"

namespace mpc {

/// What the attributes `axes` and `keepdims` mean, for every op that reduces its first operand.
struct Reduction {
  explicit Reduction(const Node& node);

  /// No axes: nothing is reduced.
  static Attributes defaults() { return {{"axes", Ints{}}, {"keepdims", false}}; }
  /// Builds a node from the public options, in which no axes means all of them.
  static Tensor apply(const OpDef& op, const Tensor& x, const ReduceOptions& options);
  static std::vector<OpExample> examples(std::int64_t a, std::int64_t b, std::int64_t c);

  /// Throws ShapeError if a result would come from no elements.
  void require_elements() const;
  /// Repeats a tensor of the result's shape to the shape of the operand.
  Tensor spread(const Tensor& reduced) const;

  /// The result's shape, and the same with the reduced axes kept.
  Shape shape;
  Shape kept;
  /// For each element of the operand, its place in the result.
  View view;
  /// How many elements go into each result.
  std::int64_t count = 1;
};

}  // namespace mpc
