#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "mpc/network/transport.h"
#include "tercet/error.h"

namespace mpc {

/// Raise it with any change to peer.proto, to the direct link, or to party.proto as local parties
/// use it.
inline constexpr std::uint32_t current_protocol_version = 5;

struct LinkOptions {
  /// How long to wait for the other two to start.
  std::chrono::milliseconds startup_wait = default_startup_wait;
  /// Told now and then for whom this party is waiting.
  std::function<void(const std::string&)> notify{};
  std::uint32_t protocol_version = current_protocol_version;
  /// The links get the most that any of the three asks for.
  std::size_t in_flight = default_in_flight;
  /// How long `receive` waits while nothing moves, before it throws Stalled.
  std::optional<std::chrono::seconds> stall_limit{};
  /// The parties are daemons, whose calls come through a server.
  bool daemons = false;
  /// The id that party 0's daemon gives the link set. The others pass on their caller's.
  std::string links_id{};
  /// Asked now and then whether to stop waiting for the other two.
  std::function<bool()> abandoned{};
};

/// A peer is alive, and sends nothing.
class Stalled : public PeerError {
 public:
  using PeerError::PeerError;
};

}  // namespace mpc
