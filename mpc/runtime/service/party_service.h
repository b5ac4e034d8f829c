#pragma once

#include "mpc/network/endpoint.h"
#include "mpc/network/transport.h"
#include "mpc/runtime/engine.h"

namespace mpc {

/// Waits at `endpoint` for the holder of `client`, refusing anyone else, and then does what it asks
/// on this thread until it hangs up. That client acts for this party in everything, and may name
/// any file. A request that fails gets its error as the reply; one that cannot be read throws.
void serve_client(Endpoint& endpoint, const Certificate& client, Engine& engine,
                  Transport& transport);

}  // namespace mpc
