#pragma once

#include <array>
#include <chrono>
#include <future>
#include <memory>
#include <utility>

#include "mpc/network/grpc/grpc_transport.h"
#include "mpc/network/reserved_port.h"

namespace mpc {

/// Three identities and ports. A test bends one of them, then starts the parties that it needs.
struct LoopbackCluster {
  LinkKind link = LinkKind::grpc;
  std::array<ReservedPort, 3> ports{};
  std::array<Identity, 3> identities{Identity::generate("clinic"), Identity::generate("lab"),
                                     Identity::generate("registry")};
  std::chrono::milliseconds silence_limit = default_silence_limit;
  LinkOptions options{.startup_wait = std::chrono::seconds(60)};

  Member member(Party party) const {
    const std::array names{"clinic", "lab", "registry"};
    const int i = party.number();
    return {names[i], ports[i].address(), identities[i].certificate()};
  }

  Cluster cluster() const { return Cluster({member(0), member(1), member(2)}, link); }

  std::unique_ptr<Endpoint> listen(Party at, const Identity& identity) const {
    return std::make_unique<Endpoint>(
        identity, EndpointOptions{.listen = member(at).address, .silence_limit = silence_limit});
  }

  /// Runs `self` on a thread of its own, with its own view of the cluster.
  std::future<std::unique_ptr<Transport>> start(Party self, std::unique_ptr<Endpoint> endpoint,
                                                const Cluster& view) const {
    return std::async(std::launch::async, connect_peers, std::move(endpoint), view, self, options);
  }

  std::future<std::unique_ptr<Transport>> start(Party self) const {
    return start(self, listen(self, identities[self.number()]), cluster());
  }

  std::array<std::unique_ptr<Transport>, 3> connect_all() const {
    std::array starting{start(0), start(1), start(2)};
    return {starting[0].get(), starting[1].get(), starting[2].get()};
  }
};

}  // namespace mpc
