#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "mpc/core/digest.h"
#include "mpc/core/random_stream.h"
#include "mpc/network/transport.h"
#include "tercet/error.h"

namespace mpc {

/// Changes whenever two builds could not run a plan together.
inline constexpr std::uint32_t run_protocol_version = 6;

/// The parties are about to do different things.
class Disagreement : public PeerError {
 public:
  using PeerError::PeerError;
};

/// What a party is about to do.
struct Intent {
  /// Must be the same at all three.
  Digest digest;
  /// Public facts that only this party has, for the other two.
  std::vector<std::byte> notice;
  /// What the digest stands for, a line for each fact. Asked for only to name a difference, and
  /// then sent to the other two, so it holds names and shapes and no value.
  std::function<std::vector<std::string>()> summary;
  /// What else the digest covers, in words that can follow "differ in". It is never sent.
  std::function<std::string()> left_out = [] { return "their version of Tercet"; };
};

struct Agreement {
  /// Fresh keys: one with each neighbour, and one that all three have.
  StreamKey with_next;
  StreamKey with_previous;
  StreamKey coin;
  /// Each party's notice.
  std::array<std::vector<std::byte>, 3> notices;
  /// What all three sent for this.
  std::int64_t bytes;
};

inline constexpr std::int64_t handshake_rounds = 1;
/// What one party sends in a handshake, with a notice of that size.
std::int64_t handshake_bytes(std::size_t notice_size);

/// The round before every run. The parties compare versions and digests, and derive keys to which
/// every holder has contributed from its `entropy`. If they differ, all three throw a Disagreement
/// that names the difference, and the transport stays usable.
Agreement agree(Transport& transport, RandomStream& entropy, const Intent& intent);

}  // namespace mpc
