#pragma once

#include <cstddef>
#include <map>

#include "mpc/core/random_stream.h"
#include "mpc/graph/graph.h"

namespace mpc {

/// By position in the graph.
using Coins = std::map<std::size_t, Array>;

/// Whether a run in the clear draws anything.
bool has_coins(const Graph& graph);

/// The value of each `uniform` in one run. They are drawn in the graph's order, so that they depend
/// on no plan.
Coins draw_coins(const Graph& graph, RandomStream& stream);

}  // namespace mpc
