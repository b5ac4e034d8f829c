#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "mpc/network/endpoint.h"

// How channels and servers are secured and tuned.
namespace mpc {

/// Judges a server's certificate during the TLS handshake, and keeps the objection, since gRPC
/// reports only that the connection failed.
class ServerCheck {
 public:
  explicit ServerCheck(CertificateCheck check) : check_(std::move(check)) {}

  bool passes(std::string_view pem);
  std::optional<std::string> objection() const;

 private:
  CertificateCheck check_;
  mutable std::mutex mutex_;
  std::optional<std::string> objection_;
};

/// A channel with a connection of its own.
std::shared_ptr<grpc::Channel> make_channel(const Address& address, const Identity& identity,
                                            std::shared_ptr<ServerCheck> check,
                                            const EndpointOptions& options);

/// Starts `builder`'s server on `address`, and stores the port. Throws InputError if it cannot.
std::unique_ptr<grpc::Server> start_server(grpc::ServerBuilder& builder, const Address& address,
                                           const Identity& identity, const EndpointOptions& options,
                                           int* port);

/// Ends its calls and connections, within half a second.
void stop_server(grpc::Server& server);

}  // namespace mpc
