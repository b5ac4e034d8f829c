#pragma once

#include "mpc/engine/parties.h"
#include "mpc/graph/serialize.h"
#include "mpc/network/grpc/endpoint.h"
#include "mpc/network/transport.h"
#include "mpc/session/remote/message_stream.h"

namespace mpc {

/// Tells the client that this party is ready, and has `party` do each request. It ends by throwing:
/// HungUp, or the error of a request that cannot be read. The endpoint's turn must not be held.
[[noreturn]] void serve_requests(Endpoint& endpoint, MessageStream& stream, Parties& party,
                                 Transport& transport, const GraphLimits& limits);

/// Waits at `endpoint` for the holder of `client`, refusing anyone else, and then does what it asks
/// on this thread until it hangs up. That client acts for this party in everything, and may name
/// any file. A request that fails gets its error as the reply; one that cannot be read throws.
void serve_client(Endpoint& endpoint, const Certificate& client, Parties& party,
                  Transport& transport);

}  // namespace mpc
