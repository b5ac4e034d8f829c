#pragma once

#include <memory>

#include "mpc/cluster/config.h"
#include "mpc/network/transport.h"

namespace mpc {

/// Listens as the party that the config describes, and waits for the other two, saying for whom on
/// standard error. Throws InputError for a busy port, and PeerError if a
/// peer is refused or does not come in time.
std::unique_ptr<Transport> join_cluster(const PartyConfig& config);

}  // namespace mpc
