#pragma once

#include <optional>
#include <vector>

#include "mpc/graph/node.h"

namespace mpc::layers {

/// The fraction bits of a parameter that starts from `initial`, if none are stated.
int parameter_bits(const Tensor& initial);

/// One call of a module whose parameters are fixed point. While it lives, a precise real on this
/// thread is rounded to fixed point where it meets that, unless it is only scaled by it, or shifted
/// by a parameter. So what a module does to its input before its first weights loses nothing.
class MixedPrecision {
 public:
  /// Whether a call is under way. One within it has nothing to add.
  static bool is_on();

  MixedPrecision(const std::vector<Tensor>& parameters, const std::vector<Tensor>& inputs);

  /// A result of the call. It is precise again, unless the inputs stated their fraction bits.
  Tensor result(const Tensor& x) const;

 private:
  std::optional<OperandConversion> conversion_;
  bool widens_ = false;
};

}  // namespace mpc::layers
