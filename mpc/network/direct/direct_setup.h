#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "mpc/network/cluster.h"
#include "mpc/network/direct/direct_acceptor.h"
#include "mpc/network/link_options.h"
#include "mpc/network/tls/identity.h"

namespace mpc {

struct DirectSetup {
  Identity identity;
  /// It must be serving the party's port.
  std::shared_ptr<DirectAcceptor> acceptor;
  std::chrono::milliseconds silence_limit;
  /// Waits for a moment, and throws PeerError if the earlier links have failed.
  std::function<void()> pause;
};

/// Replaces links whose peers have proved who they are with direct ones. All three parties call it.
///
/// 1. Over the earlier link, each party gives the previous one a token.
/// 2. Each calls the next at its usual port, and sends that party's token and then starts TLS. Both
///    ends check the other's certificate against its pin.
/// 3. Over the earlier links, both ends compare their TLS channel bindings. So nobody on the path
///    can swap the tokens of two jobs, and no party goes on until all three links are up.
///
/// Throws PeerError, naming the peer and the cause, and tells the peers that cause too.
std::unique_ptr<Transport> connect_directly(std::unique_ptr<Transport> earlier,
                                            const DirectSetup& setup, const Cluster& cluster,
                                            const LinkOptions& options);

}  // namespace mpc
