#pragma once

#include <memory>

#include "mpc/network/cluster.h"
#include "mpc/network/grpc/endpoint.h"
#include "mpc/network/link_options.h"

namespace mpc {

/// Links `self` to the other two parties with the cluster's kind of link, through an endpoint that
/// takes calls and has its identity. Throws PeerError, naming the peer and the cause, if one is
/// refused or does not come in time.
std::unique_ptr<Transport> connect_peers(std::shared_ptr<Endpoint> endpoint, const Cluster& cluster,
                                         Party self, const LinkOptions& options = {});

}  // namespace mpc
