#pragma once

#include "tercet/federated.h"

// Privacy is counted in the rho of zero-concentrated differential privacy, which adds up over
// rounds. docs/federated.md has the argument.
namespace mpc::federated {

/// The epsilon that a total of `rho` gives at `delta`.
double epsilon_of(double rho, double delta);

/// The most rho that gives this privacy, rounded down so that hosts agree on it. Throws InputError
/// for an epsilon or a delta that makes no sense.
double rho_of(const Privacy& privacy);

}  // namespace mpc::federated
