#pragma once

#include "daemon/server/services.h"

// Jobs, approvals and models are kept under a client's name, and party.toml may give that name to
// someone else. So the store remembers the keys that have held each name. A key is the same client
// if it is one of those, renews one, or is admitted together with one.
namespace mpc::daemon {

/// Brings the store up to date with the clients that `config` admits, and logs each change. When a
/// name passes to another client, all that the earlier one had goes under a name that nobody can
/// have. It comes back if one of that client's keys does.
void record_clients(Store& store, const PartyConfig& config);
/// The same with a daemon's latest configuration. Call it before acting on a client's name.
void record_clients(const Services& services);

}  // namespace mpc::daemon
