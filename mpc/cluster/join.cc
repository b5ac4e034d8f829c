#include "mpc/cluster/join.h"

#include <iostream>

#include "mpc/network/grpc/grpc_transport.h"

namespace mpc {

std::unique_ptr<Transport> join_cluster(const PartyConfig& config) {
  const auto notify = [](const std::string& notice) { std::cerr << "tercet: " + notice + "\n"; };
  return connect_peers(
      std::make_unique<Endpoint>(config.identity, EndpointOptions{.listen = config.listen}),
      config.cluster, config.self,
      {.startup_wait = config.startup_wait, .notify = notify, .in_flight = config.in_flight});
}

}  // namespace mpc
