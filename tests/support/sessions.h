#pragma once

#include <cstdint>

#include "mpc/session/simulation.h"
#include "support/streams.h"

namespace mpc::testing {

/// A seeded simulation, with every pad and share on the wrap boundaries if asked.
inline Session simulation(std::uint64_t seed, bool on_boundaries) {
  std::array<EngineOptions, 3> engines = simulated_engines({.seed = seed});
  if (on_boundaries) {
    for (EngineOptions& engine : engines) {
      engine.open_stream = [](const StreamKey& key) {
        return edited_stream(aes_stream(key), onto_wrap_boundaries);
      };
    }
  }
  return simulate_with(std::move(engines));
}

}  // namespace mpc::testing
