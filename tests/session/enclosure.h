#pragma once

#include <optional>
#include <vector>

#include "mpc/graph/node.h"

namespace mpc::testing {

/// For each element, where a correct secure run may put it: the cleartext value, give or take every
/// op's documented error so far, carried through the ops that follow.
struct Enclosure {
  Array low;
  Array high;

  bool exact() const { return low == high; }
  double magnitude() const;
  bool holds(const Array& values) const;
};

/// The enclosure of a node's result. There is none if, for some operands within theirs, the
/// reference refuses: an argument is outside the domain, or an integer overflows.
std::optional<Enclosure> enclose(const Node& node, const std::vector<Enclosure>& operands);

}  // namespace mpc::testing
