#pragma once

#include <string_view>

#include "mpc/graph/node.h"

namespace mpc {

/// Whether each element of the result comes from the operands' elements at its own place.
bool is_elementwise(const Node& node);
/// Whether the op's name, less "mpc_", is among `names`, each of which has a space on either side.
bool is_one_of(const Node& node, std::string_view names);

}  // namespace mpc
