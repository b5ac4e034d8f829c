#include "mpc/network/direct/direct_setup.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "mpc/network/direct/direct_dialer.h"
#include "mpc/network/direct/direct_transport.h"
#include "tercet/error.h"

namespace mpc {
namespace {

// Makes one party's two direct connections, by the steps that the header lists.
class DirectConnector {
 public:
  DirectConnector(const DirectSetup& setup, const Cluster& cluster, Party self)
      : setup_(setup), cluster_(cluster), next_{self.next()}, previous_{self.previous()} {}

  /// To the next party, and from the previous one.
  DirectStream::Pair connect(Transport& earlier, std::chrono::milliseconds patience) {
    const std::shared_ptr<DirectAcceptor::Invitation> invitation = setup_.acceptor->invite();
    tell(earlier, previous_.peer, invitation->token);
    DirectToken token{};
    earlier.receive(next_.peer, token);

    DirectDialer dialer(cluster_[next_.peer].address, token);
    open_both(dialer, *invitation, patience);

    for (Side* side : {&next_, &previous_}) tell(earlier, side->peer, side->socket->binding());
    for (Side* side : {&next_, &previous_}) {
      TlsSocket::Binding theirs{};
      earlier.receive(side->peer, theirs);
      if (theirs != side->socket->binding()) refuse(*side, "the connection belongs to other links");
    }
    return {stream_of(next_), stream_of(previous_)};
  }

 private:
  struct Side {
    Party peer;
    std::unique_ptr<TlsSocket> socket{};
    bool trusted = false;
  };

  static void tell(Transport& earlier, Party peer, std::span<const std::byte> bytes) {
    const Buffer<std::byte> frame(bytes.size());
    std::ranges::copy(bytes, frame.begin());
    earlier.send(peer, frame);
  }

  void open_both(DirectDialer& dialer, DirectAcceptor::Invitation& invitation,
                 std::chrono::milliseconds patience) {
    using enum TlsSocket::Role;
    const auto deadline = std::chrono::steady_clock::now() + patience;
    for (;; setup_.pause()) {
      if (!next_.socket) {
        if (std::shared_ptr<Descriptor> socket = dialer.advance()) {
          next_.socket = std::make_unique<TlsSocket>(std::move(socket), setup_.identity, caller);
        } else if (const std::optional<std::string> failure = dialer.failure()) {
          refuse(next_, *failure);
        }
      }
      if (!previous_.socket &&
          invitation.socket.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
        previous_.socket =
            std::make_unique<TlsSocket>(invitation.socket.get(), setup_.identity, callee);
      }
      for (Side* side : {&next_, &previous_}) shake_hands(*side);
      if (next_.trusted && previous_.trusted) return;
      if (std::chrono::steady_clock::now() < deadline) continue;
      if (next_.trusted) refuse(previous_, "its call did not come through in time");
      refuse(next_, "it did not answer in time");
    }
  }

  void shake_hands(Side& side) const {
    if (!side.socket || side.trusted) return;
    if (!side.socket->shake_hands()) {
      if (const std::optional<std::string>& failure = side.socket->failure()) {
        setup_.pause();  // A peer that hangs up has first said why.
        refuse(side, *failure);
      }
      return;
    }
    const std::optional<Certificate> certificate = side.socket->peer_certificate();
    const std::optional<std::string> objection = certificate
                                                     ? cluster_.objection(*certificate, side.peer)
                                                     : "the certificate cannot be read";
    if (objection) {
      throw PeerError(fmt::format("cannot trust {} on the direct link: {}",
                                  cluster_.describe(side.peer), *objection));
    }
    side.trusted = true;
  }

  [[noreturn]] void refuse(const Side& side, const std::string& cause) const {
    throw PeerError(fmt::format(
        R"(cannot make a direct link with {}: {}; let any proxy between the parties pass plain )"
        R"(TCP, or set link = "grpc" in every cluster file)",
        cluster_.describe(side.peer), cause));
  }

  std::shared_ptr<DirectStream> stream_of(Side& side) const {
    return std::make_shared<DirectStream>(std::move(*side.socket), setup_.silence_limit);
  }

  const DirectSetup& setup_;
  const Cluster& cluster_;
  Side next_;
  Side previous_;
};

}  // namespace

std::unique_ptr<Transport> connect_directly(std::unique_ptr<Transport> earlier,
                                            const DirectSetup& setup, const Cluster& cluster,
                                            const LinkOptions& options) {
  const Party self = earlier->self();
  DirectConnector connector(setup, cluster, self);
  DirectStream::Pair streams;
  try {
    streams = connector.connect(*earlier, std::min(options.startup_wait, setup.silence_limit));
  } catch (const Error& error) {
    // The peers hear the cause before they see the sockets close.
    earlier->abort(error.what());
    earlier.reset();
    throw;
  }

  LinkOptions agreed = options;
  agreed.in_flight = earlier->in_flight();
  return direct_transport(streams, cluster, self, agreed, setup.silence_limit);
}

}  // namespace mpc
