#pragma once

#include <cstddef>
#include <map>
#include <span>

#include "mpc/core/random_stream.h"
#include "mpc/graph/graph.h"

namespace mpc {

/// By position in the graph.
using Coins = std::map<std::size_t, Array>;

/// Whether a run in the clear draws anything.
bool has_coins(const Graph& graph);

/// Whether it has a random op that names a draw, which outlasts the run.
bool has_kept_draws(const Graph& graph);

/// The key of the draw that `node` names, from one that lasts as long as the session.
StreamKey key_of_draw(std::span<const std::byte> lasting, const Node& node);

/// The value of each `uniform` in one run. Those that name a draw follow from `lasting`. The others
/// are drawn from `stream` in the graph's order, so that they depend on no plan.
Coins draw_coins(const Graph& graph, RandomStream& stream, std::span<const std::byte> lasting);

}  // namespace mpc
