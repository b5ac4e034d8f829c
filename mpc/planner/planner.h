#pragma once

#include "mpc/graph/graph.h"
#include "mpc/planner/plan.h"
#include "mpc/protocols/suite.h"

namespace mpc {

/// Lowers a graph to steps. If the fast plan has no guard, the exact one is the same.
Plan make_plan(const Graph& graph, const ProtocolSuite& suite, Strategy strategy);

}  // namespace mpc
