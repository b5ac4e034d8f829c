#pragma once

#include <string>

#include "daemon/store/store.h"
#include "mpc/network/transport.h"

namespace mpc::daemon {

/// What one round costs its population. A `rho` of 0 stands for a round without noise.
struct Charge {
  std::string population;
  std::string job;
  double rho = 0;
};

/// Throws PolicyError if this party's budget for the population has no room for it.
void require_budget(const Store& store, const PartyConfig& config, const Charge& charge);

/// The same at all three, which returns once all three have the charge on disk.
void spend_budget(Transport& links, Store& store, const PartyConfig& config, const Charge& charge);

}  // namespace mpc::daemon
