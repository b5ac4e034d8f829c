#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "mpc/network/address.h"
#include "mpc/network/direct/direct_acceptor.h"
#include "mpc/network/grpc/stream.h"
#include "mpc/network/poller.h"
#include "mpc/network/tls/identity.h"

namespace grpc {
class CompletionQueue;
}

namespace mpc {

struct EndpointOptions {
  /// Without it the endpoint only dials.
  std::optional<Address> listen{};
  /// A connection ends when no byte has come from the other process for this long. None: it never
  /// does.
  std::optional<std::chrono::milliseconds> silence_limit = default_silence_limit;
  /// Takes the direct connections that come to the same port. A server's endpoints share one.
  std::shared_ptr<DirectAcceptor> direct_acceptor = std::make_shared<DirectAcceptor>();
};

/// Says what is wrong with a server's certificate, if anything. Any thread may call it.
using CertificateCheck = std::function<std::optional<std::string>(const Certificate&)>;

/// gRPC streams under mutual TLS, on a completion queue that a Poller drives.
class Endpoint {
 public:
  /// Throws InputError if it cannot listen.
  Endpoint(Identity identity, const EndpointOptions& options);
  Endpoint(const Endpoint&) = delete;
  Endpoint& operator=(const Endpoint&) = delete;
  /// Closes every stream. The turn must not be held.
  ~Endpoint();

  /// The port that it listens on.
  std::uint16_t port() const;
  const Identity& identity() const;
  const EndpointOptions& options() const;
  Poller& poller();

  /// Keeps the stand-in out. Needed for the members below, and for those of the streams.
  [[nodiscard]] std::unique_lock<std::mutex> turn() { return poller().turn(); }

  /// Makes one attempt to call `method`. Nothing is sent unless `check` passes. The server sees
  /// `links_id` before it admits the call.
  std::shared_ptr<Stream> dial(const Address& address, const std::string& method,
                               CertificateCheck check, const std::string& links_id = "");
  /// The next call that has come in, or null. The caller admits, refuses or closes it.
  std::shared_ptr<IncomingStream> accept();

  /// As the poller's, where an event is a completed read, write or call.
  bool poll(std::chrono::milliseconds patience) { return poller().poll(patience); }

 private:
  friend class GrpcServer;
  /// Adds a call that another server took on `queue()` to those that `accept` gives. Needs no turn.
  void deliver(std::shared_ptr<IncomingStream> call);
  grpc::CompletionQueue& queue();

  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace mpc
