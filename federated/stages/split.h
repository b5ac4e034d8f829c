#pragma once

#include <string>

#include "federated/stages/stages.h"

namespace mpc::federated {

struct Split {
  /// On the caller's own states, which a session keeps.
  Stages local;
  /// The same with every state named and no initial values, for daemons.
  Stages portable;
};

/// Cuts a round at its broadcast values and its aggregates. Throws InputError, naming the op, if
/// anything else passes between the parties and the contributors.
Split split_round(const std::string& name, const Program& round, const FederatedOptions& options);

}  // namespace mpc::federated
