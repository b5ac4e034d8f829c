#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "mpc/graph/node.h"

// Holding a node's secure value against its shadow in double precision.
namespace mpc {

struct Tolerance {
  double absolute;
  double relative;
};

/// A node's operands, in the secure run and in the shadow.
struct Operands {
  std::span<const Array> secure;
  std::span<const Array> shadow;
};

/// The shadow's value, but with the secure run's side of each tie. A tie is an element in which the
/// op jumps between the shadow's operands and the secure ones, as a comparison or `floor` does.
/// Those operands agree within the tolerance, so either side is right.
Array follow_ties(const Node& node, const Operands& operands, const Array& shadow);

/// The position of the first element that is beyond the tolerance. Integers must be equal.
std::optional<std::int64_t> first_stray(const Array& secure, const Array& shadow,
                                        const Tolerance& tolerance);

}  // namespace mpc
