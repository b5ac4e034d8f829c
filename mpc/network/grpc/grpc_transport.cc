#include "mpc/network/grpc/grpc_transport.h"

#include <optional>
#include <utility>

#include "mpc/network/direct/direct_setup.h"
#include "mpc/network/grpc/rendezvous.h"
#include "mpc/network/stream_transport.h"
#include "tercet/error.h"

namespace mpc {
namespace {

using namespace std::chrono_literals;

void meet_peers(StreamTransport& transport, Endpoint& endpoint, const Cluster& cluster,
                const LinkOptions& options) {
  const auto turn = endpoint.turn();
  const Party self = transport.self();
  Rendezvous rendezvous(endpoint, cluster, self, options);
  try {
    while (!rendezvous.done() && !transport.has_failed()) {
      if (std::optional<Rendezvous::Link> link = rendezvous.advance()) {
        transport.add_link(link->peer, std::move(link->stream), link->in_flight);
        if (link->mismatch) transport.fail(self, *link->mismatch);
      } else {
        endpoint.poll(10ms);
      }
      transport.review_links();
    }
  } catch (const PeerError& error) {
    transport.fail(self, error.what());
  }
  if (!rendezvous.done()) transport.throw_if_failed();
  endpoint.poller().after_each_event([&] {
    // A peer that is already in its next session tries again until we are too.
    while (const std::shared_ptr<IncomingStream> call = endpoint.accept()) call->close();
    transport.review_links();
  });
}

}  // namespace

std::unique_ptr<Transport> connect_peers(std::shared_ptr<Endpoint> endpoint, const Cluster& cluster,
                                         Party self, const LinkOptions& options) {
  Endpoint& own = *endpoint;
  auto transport = std::make_unique<StreamTransport>(
      std::shared_ptr<Poller>(std::move(endpoint), &own.poller()), cluster, self, options);
  meet_peers(*transport, own, cluster, options);
  if (cluster.link() == LinkKind::grpc) return transport;

  const DirectSetup setup{
      .identity = own.identity(),
      .acceptor = own.options().direct_acceptor,
      .silence_limit = own.options().silence_limit.value_or(default_silence_limit),
      .pause = [&own, &over_grpc = *transport] {
        const auto turn = own.turn();
        own.poll(1ms);
        over_grpc.throw_if_failed();
      }};
  return connect_directly(std::move(transport), setup, cluster, options);
}

}  // namespace mpc
