#include "mpc/network/join.h"

#include <iostream>

#include "mpc/network/config.h"
#include "mpc/network/grpc_transport.h"

namespace mpc {

std::unique_ptr<Transport> join_cluster(const std::string& party_toml) {
  const PartyConfig config = load_party_config(party_toml);
  const auto notify = [](const std::string& notice) { std::cerr << "tercet: " + notice + "\n"; };
  return connect_peers(
      std::make_unique<Endpoint>(config.identity, EndpointOptions{.listen = config.listen}),
      config.cluster, config.self, {.startup_wait = config.startup_wait, .notify = notify});
}

}  // namespace mpc
