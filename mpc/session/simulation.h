#pragma once

#include <array>
#include <functional>
#include <memory>

#include "mpc/engine/engine.h"
#include "mpc/network/memory_transport.h"
#include "tercet/session.h"

namespace mpc {

using NetworkFactory = std::function<std::array<std::unique_ptr<Transport>, 3>()>;

/// Engine options whose keys follow from the seed, if there is one.
std::array<EngineOptions, 3> simulated_engines(const SimulateOptions& options);

/// The stream behind `uniform` in a simulation and in a cleartext session, which one seed makes
/// alike.
std::unique_ptr<RandomStream> simulated_draws(std::optional<std::uint64_t> seed);

/// Session::simulate, with its parts open for tests to watch. Each run gets a new network.
Session simulate_with(std::array<EngineOptions, 3> engines,
                      NetworkFactory network = memory_network);

/// Runs body(party) on three threads, and rethrows the first error, preferring a cause to the
/// PeerErrors that it leads to.
void on_three_threads(const std::function<void(Party)>& body);

}  // namespace mpc
