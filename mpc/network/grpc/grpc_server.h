#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "mpc/network/grpc/endpoint.h"

namespace mpc {

/// A server whose every call comes on an endpoint of its own, for a thread of its own to drive. It
/// also answers the gRPC health service.
class GrpcServer {
 public:
  /// Says why a caller is turned away, or returns nothing to let it in.
  using Screen = std::function<std::optional<StreamEnd>(const IncomingStream&)>;
  /// Gets the endpoint whose `accept` gives a call that was let in.
  using Take = std::function<void(std::shared_ptr<Endpoint>)>;
  /// Both run on the server's thread, and must neither wait nor throw.
  struct Line {
    Screen screen;
    Take take;
  };

  /// `links` takes the calls of peers for a link, and `others` the rest. Throws InputError if it
  /// cannot listen.
  GrpcServer(const Identity& identity, const Address& address, Line links, Line others);
  GrpcServer(const GrpcServer&) = delete;
  GrpcServer& operator=(const GrpcServer&) = delete;
  /// Ends every call, and waits until those who took one have let it go.
  ~GrpcServer();

  /// Where the next link that is let in will arrive. A party that starts a link set dials from it,
  /// so that both its links are on one queue.
  std::shared_ptr<Endpoint> next_link_endpoint();
  /// What the health service says.
  void set_serving(bool serving);
  /// Ends every call and direct connection, takes no more, and waits like the destructor.
  void shut_down();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace mpc
