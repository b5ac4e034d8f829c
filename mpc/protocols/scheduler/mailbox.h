#pragma once

#include <array>
#include <cstddef>
#include <deque>
#include <functional>

#include "mpc/core/buffer.h"
#include "mpc/network/transport.h"

namespace mpc {

/// Joins many small messages into frames, and parts them again. Nothing marks where a message ends:
/// a receiver expects the messages of a peer in the order and sizes in which that peer wrote them.
class Mailbox {
 public:
  explicit Mailbox(Transport& transport) : transport_(&transport) {}

  /// Room for the next message to a peer, to be filled before any other call. Full frames leave at
  /// once, so that sending overlaps computing.
  std::byte* write(Party to, std::size_t bytes);
  /// Sends what has been written.
  void flush();

  /// Notes that the next message from a peer goes `into` there, after which `arrived` runs if set.
  void expect(Party from, Buffer<std::byte> into, std::function<void()> arrived);
  /// How many messages have ever been expected from each party.
  using Position = std::array<std::size_t, 3>;
  const Position& expected() const { return expected_; }
  /// Waits for every message that was expected before `position`.
  void receive_until(const Position& position);

 private:
  struct Frame {
    Buffer<std::byte> bytes;
    std::size_t used = 0;
  };
  struct Message {
    Buffer<std::byte> into;
    std::function<void()> arrived;
  };

  void flush(Party to);

  Transport* transport_;
  std::array<Frame, 3> frames_;
  std::array<std::deque<Message>, 3> awaited_;
  Position expected_{};
};

}  // namespace mpc
