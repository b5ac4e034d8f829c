#pragma once

#include <memory>

#include "mpc/engine/parties.h"
#include "mpc/session/inspect/shadow.h"

namespace mpc {

/// Check mode: `secure`, all three of which the caller acts for, beside a shadow in double
/// precision. A run opens every node to the caller, and stores its updates only if none strays.
std::unique_ptr<Parties> checked_parties(std::unique_ptr<Parties> secure,
                                         const Tolerance& tolerance);

}  // namespace mpc
