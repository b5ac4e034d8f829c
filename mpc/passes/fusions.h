#pragma once

#include <memory>
#include <vector>

#include "tercet/passes.h"

namespace mpc {

using Passes = std::vector<std::shared_ptr<const Pass>>;

/// The fusions that run before gradients are expanded, in order.
const Passes& forward_fusions();
/// Those that need the backward graph.
const Passes& backward_fusions();

}  // namespace mpc
