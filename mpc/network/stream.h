#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "mpc/core/buffer.h"

namespace mpc {

/// A connection ends when no byte has come from the other process for this long.
inline constexpr std::chrono::seconds default_silence_limit{20};
inline constexpr int pulses_in_a_silence_limit = 20;

/// Why nothing more will arrive on a stream.
struct StreamEnd {
  enum class Cause : std::uint8_t {
    lost,        ///< Closed by either end, broken, or never connected.
    refused,     ///< The server did not accept our certificate.
    distrusted,  ///< We did not accept the server's.
    busy,        ///< The server has too many calls open.
  };
  Cause cause = Cause::lost;
  std::string detail{};

  /// gRPC wraps the cause of a loss in several layers of its own, separated by colons.
  std::string innermost() const {
    const std::size_t colon = detail.rfind(": ");
    return colon == std::string::npos ? detail : detail.substr(colon + 2);
  }
};

/// One bidirectional gRPC call or direct connection, with a queue at each end. No member waits:
/// bytes move while the stream's Poller is polled, and all members need its turn.
///
/// Its messages are data, which form one byte stream, pulses and controls. A control is seen after
/// the data sent before it has arrived. Over gRPC, data is a message that holds only the bytes
/// field number 1.
class Stream {
 public:
  Stream() = default;
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  virtual ~Stream() = default;

  /// Queues bytes without copying them. What is sent on an ended stream is dropped.
  virtual void send_data(Buffer<std::byte> bytes) = 0;
  /// Queues a serialised message.
  virtual void send_control(const std::string& message) = 0;
  /// How many messages have not yet reached the operating system. Only the first is under way.
  virtual std::size_t unsent() const = 0;
  /// Forgets the messages that are not yet under way.
  virtual void drop_queued() = 0;

  /// Moves data that has arrived to the front of `into`, and returns the part that is still empty.
  virtual std::span<std::byte> take_data(std::span<std::byte> into) = 0;
  virtual std::optional<std::string> take_control() = 0;

  /// Set once the stream has ended. What arrived before can still be taken.
  virtual const std::optional<StreamEnd>& end() const = 0;
  /// Ends the stream at both ends, whatever is still on its way.
  virtual void close() = 0;

  /// For the poller, which calls it each second: sends peer.proto's pulse, unless something else
  /// has been sent. While those arrive, the other end's gRPC sends no ping, which could wait behind
  /// its data for too long. And since they follow this end's data, a gap in them means a message.
  virtual void pulse(bool receiving) = 0;
  /// Whether the other end is sending, as far as its pulses tell.
  virtual bool is_receiving() const = 0;
};

}  // namespace mpc
