#pragma once

#include "mpc/core/digest.h"
#include "mpc/graph/node.h"

namespace mpc {

/// Adds a node's attributes to a digest. Defaults are left out, so that a new attribute changes no
/// existing digest.
void hash_attributes(Hasher& hasher, const Node& node);

}  // namespace mpc
