#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "mpc/network/address.h"
#include "mpc/network/grpc/stream.h"
#include "mpc/network/tls/identity.h"

namespace grpc {
class CompletionQueue;
}

namespace mpc {

inline constexpr std::chrono::seconds default_silence_limit{20};

struct EndpointOptions {
  /// Without it the endpoint only dials.
  std::optional<Address> listen{};
  /// A connection ends when no byte has come from the other process for this long. None: it never
  /// does.
  std::optional<std::chrono::milliseconds> silence_limit = default_silence_limit;
};

/// Says what is wrong with a server's certificate, if anything. Any thread may call it.
using CertificateCheck = std::function<std::optional<std::string>(const Certificate&)>;

/// gRPC streams under mutual TLS, on a completion queue that their user's thread drives itself: a
/// hand-over between threads would double the time of a round. While that thread is busy elsewhere
/// a stand-in polls for it, so that pings are answered and queued bytes keep moving.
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

  /// Keeps the stand-in out. Needed for the members below, and for those of the streams.
  [[nodiscard]] std::unique_lock<std::mutex> turn();

  /// Makes one attempt to call `method`. Nothing is sent unless `check` passes. The server sees
  /// `links_id` before it admits the call.
  std::shared_ptr<Stream> dial(const Address& address, const std::string& method,
                               CertificateCheck check, const std::string& links_id = "");
  /// The next call that has come in, or null. The caller admits, refuses or closes it.
  std::shared_ptr<IncomingStream> accept();

  /// Handles one completed read, write or call, and returns false if none came within `patience`.
  /// On a slow link a message takes long to complete, so it also returns true each second while one
  /// is arriving, here or at the other end of a stream.
  bool poll(std::chrono::milliseconds patience);
  /// Sets what runs after each of those, on the polling thread and within its turn.
  void after_each_event(std::function<void()> react);

 private:
  friend class GrpcServer;
  /// Adds a call that another server took on `queue()` to those that `accept` gives. Needs no turn.
  void deliver(std::shared_ptr<IncomingStream> call);
  grpc::CompletionQueue& queue();

  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace mpc
