#include "mpc/session/local/local_cluster.h"

#include <optional>
#include <utility>

#include "tercet/error.h"

namespace mpc {
namespace {

[[noreturn]] void refuse_cluster() {
  throw PeerError(
      "a local party's start-up message is malformed; set TERCET_PROGRAM to the tercet program of "
      "this release");
}

}  // namespace

Cluster local_cluster(const tercet::v1::LocalCluster& message, LocalPort port) {
  if (message.cards_size() != 3 || message.names_size() != 3) refuse_cluster();
  const auto member = [&](int i) {
    const tercet::v1::LocalCard& card = message.cards(i);
    const std::uint32_t number = port == LocalPort::peer ? card.peer_port() : card.client_port();
    return Member{.name = message.names(i),
                  .address = {loopback_host, static_cast<std::uint16_t>(number)},
                  .certificate = local_certificate(card.certificate())};
  };
  return Cluster({member(0), member(1), member(2)},
                 message.direct() ? LinkKind::direct : LinkKind::grpc);
}

Certificate local_certificate(const std::string& pem) {
  std::optional<Certificate> certificate = Certificate::parse(pem);
  if (!certificate) refuse_cluster();
  return *std::move(certificate);
}

}  // namespace mpc
