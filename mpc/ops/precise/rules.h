#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "mpc/ops/expression.h"

namespace mpc {

/// How far an error in one operand can move an element of a precise result: by `factor` times the
/// largest element of each of the `sizes`. An operand may have several, which add up.
struct Gain {
  std::size_t operand = 0;
  double factor = 1;
  std::vector<Wire> sizes{};
};

struct Lowered {
  Wire value;
  /// An operand that has none is compared or rounded to whole numbers, or is no real.
  std::vector<Gain> gains{};
  /// How far it may be off by itself, beyond its rounding. Only the fast plan allows any.
  double error = 0;
};

/// A node on shares. That is its op's own `lower`, unless the op has a rule for precise reals. A
/// precise result of an op without one has infinite gains, which is right but slow.
Lowered lower_secret(Lowering& plan, const Node& node, std::span<const Wire> operands);

}  // namespace mpc
