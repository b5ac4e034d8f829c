#pragma once

#include <chrono>
#include <cstddef>
#include <span>
#include <string>

#include "mpc/core/buffer.h"
#include "tercet/party.h"

namespace mpc {

/// The size that senders aim for, and the largest frame that a transport must accept.
inline constexpr std::size_t max_frame_bytes = std::size_t{1} << 20;

/// About how much a party sends for one tensor in each pass of the scheduler. Little keeps the work
/// in cache, and a long link needs more to stay full.
inline constexpr std::size_t default_in_flight = std::size_t{1} << 19;
inline constexpr std::size_t least_in_flight = std::size_t{1} << 16;
inline constexpr std::size_t most_in_flight = std::size_t{1} << 25;

/// How long a party waits for the other two to start.
inline constexpr std::chrono::seconds default_startup_wait{300};

/// One party's ordered, reliable byte streams to and from the other two. One thread drives it.
/// Frame boundaries mean nothing to the receiver. A call that needs a peer which has gone throws
/// PeerError naming it; bytes that the peer sent before it left in good order are still delivered.
/// Destroying a transport leaves in good order.
class Transport {
 public:
  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  virtual Party self() const = 0;
  /// "party 1 (lab)", or "party 1" if it has no name.
  virtual std::string describe(Party party) const {
    return "party " + std::to_string(party.number());
  }

  /// The same at all three parties.
  virtual std::size_t in_flight() const { return default_in_flight; }

  /// Queues a frame of 1 to max_frame_bytes bytes. Three parties may all send any amount before any
  /// of them receives.
  virtual void send(Party to, Buffer<std::byte> frame) = 0;
  /// Waits for the next `into.size()` bytes from a peer, while queued frames keep leaving.
  virtual void receive(Party from, std::span<std::byte> into) = 0;
  /// Waits until no queued frame needs this thread any more. Called at the end of a run.
  virtual void drain() = 0;
  /// Ends both links at once, so that the peers' calls throw. `reason` is sent to them, and must
  /// hold no secret. Every later call on this transport throws PeerError.
  virtual void abort(const std::string& reason) noexcept = 0;
};

}  // namespace mpc
