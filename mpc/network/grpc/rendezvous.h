#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "mpc/network/grpc/grpc_transport.h"

namespace tercet::v1 {
class Hello;
}

namespace mpc {

inline constexpr const char* link_method = "/tercet.v1.Peer/Link";

/// Makes one party's two links, in whatever order the parties start. It dials the next party until
/// that answers, and admits a call from the previous one.
class Rendezvous {
 public:
  /// A stream whose other end has proved to be `peer`.
  struct Link {
    Party peer;
    std::shared_ptr<Stream> stream;
    /// Why the two cannot work together. The link then serves only to tell the peer so.
    std::optional<std::string> mismatch;
    /// What the peer asks for.
    std::size_t in_flight;
  };

  /// The arguments must outlive it.
  Rendezvous(Endpoint& endpoint, const Cluster& cluster, Party self, const LinkOptions& options);
  Rendezvous(const Rendezvous&) = delete;
  Rendezvous& operator=(const Rendezvous&) = delete;
  /// Ends the calls that did not become links. It needs the endpoint's turn.
  ~Rendezvous();

  /// Does what can be done without waiting, and returns a link if that completed one. Throws
  /// PeerError once waiting longer would be useless.
  std::optional<Link> advance();
  bool done() const { return next_.linked && previous_.linked; }

 private:
  using Clock = std::chrono::steady_clock;

  struct Side {
    Party peer;
    std::shared_ptr<Stream> stream{};
    bool linked = false;
    std::string last_problem{};
  };

  void dial();
  void answer_calls();
  void greet(Side& side, std::shared_ptr<Stream> stream) const;
  std::optional<std::string> mismatch(Party peer, const tercet::v1::Hello& hello) const;
  void mind_the_time();
  std::string awaited() const;

  Endpoint& endpoint_;
  const Cluster& cluster_;
  Party self_;
  const LinkOptions& options_;
  std::string links_id_;
  Side next_;
  Side previous_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point dial_at_ = start_;
  Clock::time_point notified_at_ = start_;
  std::string notice_;
};

}  // namespace mpc
