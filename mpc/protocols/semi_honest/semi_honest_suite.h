#pragma once

#include "mpc/protocols/suite.h"

namespace mpc {

/// Private against one party that follows the protocols and studies what it sees.
const ProtocolSuite& semi_honest_suite();

}  // namespace mpc
