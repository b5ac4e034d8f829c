#pragma once

#include <google/protobuf/message_lite.h>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "mpc/network/grpc/stream.h"

namespace mpc {

inline constexpr const char* drive_method = "/tercet.v1.Party/Drive";

/// What a server's `wait` throws when its client has gone, which is how a service ends.
struct HungUp : std::exception {};

/// Messages and payloads of any size over a stream, in the framing of party.proto. Small writes
/// share one chunk. Like the stream, it needs its endpoint's turn.
class MessageStream {
 public:
  /// `wait` polls the endpoint once, or throws if there is nothing more to wait for.
  MessageStream(std::shared_ptr<Stream> stream, std::function<void()> wait);

  Stream& stream() const { return *stream_; }

  void write(const google::protobuf::MessageLite& message);
  void write(std::span<const std::byte> payload);
  /// Sends what has been written. The last of it leaves during the next read.
  void flush();

  /// `allow` is asked before memory is set aside for anything that the other end announces. It
  /// refuses that many bytes by throwing. Between messages it is asked for 0.
  void limit(std::function<void(std::int64_t)> allow) { allow_ = std::move(allow); }
  /// Asks it about `count` items of `size` bytes.
  void expect(std::uint64_t count, std::uint64_t size = 1) const;

  /// Throws PeerError for bytes that are not such a message.
  void read(google::protobuf::MessageLite& message);
  void read(std::span<std::byte> payload);

 private:
  void send(std::span<const std::byte> chunk);

  std::shared_ptr<Stream> stream_;
  std::function<void()> wait_;
  std::function<void(std::int64_t)> allow_;
  std::vector<std::byte> gathered_;
};

}  // namespace mpc
