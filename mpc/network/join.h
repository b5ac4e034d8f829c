#pragma once

#include <memory>
#include <string>

#include "mpc/network/transport.h"

namespace mpc {

/// Listens as the party that the file describes, and waits for the other two, saying for whom on
/// standard error. Throws InputError for a mistake in the files or a busy port, and PeerError if a
/// peer is refused or does not come in time.
std::unique_ptr<Transport> join_cluster(const std::string& party_toml);

}  // namespace mpc
