#include "mpc/session/local/local_party.h"

#include <cstdlib>
#include <memory>
#include <optional>
#include <thread>
#include <utility>

#include "mpc/cluster/core_dumps.h"
#include "mpc/network/grpc/grpc_transport.h"
#include "mpc/session/joined_party.h"
#include "mpc/session/local/lifeline.h"
#include "mpc/session/local/local_cluster.h"
#include "mpc/session/remote/party_service.h"
#include "tercet/error.h"

namespace mpc {
namespace {

using namespace std::chrono_literals;

// The main thread may be deep in a kernel, and holds nothing worth saving.
void exit_with_parent(std::shared_ptr<const Lifeline> parent) {
  std::thread([parent = std::move(parent)] {
    while (parent->receive()) {
    }
    std::_Exit(EXIT_SUCCESS);
  }).detach();
}

}  // namespace

int serve_local_party() {
  std::optional<Lifeline> inherited = Lifeline::inherited();
  if (!inherited) {
    throw InputError("local-party is started by a local session, not by hand; see tercet --help");
  }
  const auto parent = std::make_shared<const Lifeline>(*std::move(inherited));

  const Identity identity = Identity::generate("local party");
  const Address any_port{.host = loopback_host, .port = 0};
  auto peers = std::make_unique<Endpoint>(identity, EndpointOptions{.listen = any_port});
  // The lifeline says when the parent has gone. A silent one may only be sitting in a debugger.
  Endpoint clients(identity, {.listen = any_port, .silence_limit = std::nullopt});

  tercet::v1::LocalCard card;
  card.set_protocol_version(current_protocol_version);
  card.set_certificate(identity.certificate().pem());
  card.set_peer_port(peers->port());
  card.set_client_port(clients.port());
  parent->send(card.SerializeAsString());
  const std::optional<std::string> answer = parent->receive();
  tercet::v1::LocalCluster cluster;
  if (!answer || !cluster.ParseFromString(*answer)) return EXIT_FAILURE;
  exit_with_parent(parent);
  // No sooner, since a benchmark first opens this process's counters. The key is still unused.
  forbid_core_dumps();

  const Party self(static_cast<int>(cluster.self()));
  std::unique_ptr<Transport> transport;
  try {
    transport = connect_peers(std::move(peers), local_cluster(cluster, LocalPort::peer), self,
                              {.startup_wait = 60s, .in_flight = cluster.in_flight()});
  } catch (const PeerError&) {
    // If a sibling has gone, the parent is about to say so, or has gone too.
    if (parent->stirs_within(5s)) return EXIT_FAILURE;
    throw;
  }
  Transport& links = *transport;
  JoinedParty party(std::move(transport), {.neighbours = {.on_host = 3}});
  serve_client(clients, local_certificate(cluster.client_certificate()), party, links);
  return EXIT_SUCCESS;
}

}  // namespace mpc
