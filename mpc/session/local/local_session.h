#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <functional>

#include "mpc/network/transport.h"
#include "tercet/session.h"

namespace mpc {

/// What a benchmark can change and see of a local session.
struct LocalRig {
  std::size_t in_flight = default_in_flight;
  /// Given the loopback port at which a party listens for its peers, the one that they dial.
  std::function<std::uint16_t(std::uint16_t)> reroute{};
  /// Told of each party's process once it has started.
  std::function<void(pid_t)> started{};
};

Session local_session(const LocalOptions& options, const LocalRig& rig);

}  // namespace mpc
