#pragma once

#include "mpc/graph/graph.h"
#include "mpc/runtime/plan.h"

namespace mpc {

/// Lowers a graph to steps. Throws RangeError, naming the op, if declared bounds allow a result
/// that its type cannot hold.
Plan make_plan(const Graph& graph);

}  // namespace mpc
