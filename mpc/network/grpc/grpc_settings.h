#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "mpc/network/grpc/endpoint.h"
#include "mpc/network/listener.h"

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

/// A gRPC server under mutual TLS. Its connections come from a Listener, since gRPC's own never
/// accepts again once the process has run out of descriptors.
class Server {
 public:
  /// Starts `builder`'s server on `address`. Throws InputError if it cannot.
  Server(grpc::ServerBuilder& builder, const Address& address, const Identity& identity,
         const EndpointOptions& options);

  std::uint16_t port() const { return port_; }
  grpc::HealthCheckServiceInterface& health() const { return *server_->GetHealthCheckService(); }
  /// Frees the port, and ends its calls and connections within half a second.
  void stop();

 private:
  std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> acceptor_;
  std::unique_ptr<grpc::Server> server_;
  std::optional<Listener> listener_;
  std::uint16_t port_ = 0;
};

}  // namespace mpc
