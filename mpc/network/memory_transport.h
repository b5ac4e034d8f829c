#pragma once

#include <array>
#include <memory>

#include "mpc/network/transport.h"

namespace mpc {

/// The ends of a network inside this process, for three threads. End i is party i's.
std::array<std::unique_ptr<Transport>, 3> memory_network();

}  // namespace mpc
