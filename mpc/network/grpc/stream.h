#pragma once

#include <optional>
#include <string>

#include "mpc/network/stream.h"
#include "mpc/network/tls/identity.h"

namespace mpc {

/// A call to our server. The caller has proved that it holds the key of its certificate, and
/// nothing else: none of its bytes are read until it is admitted.
class IncomingStream : public Stream {
 public:
  /// Such as "/tercet.v1.Peer/Link".
  virtual std::string method() const = 0;
  /// What the caller gave `Endpoint::dial` as its `links_id`.
  virtual std::string links_id() const = 0;
  virtual std::optional<Certificate> certificate() const = 0;

  virtual void admit() = 0;
  /// The same for a caller that is not trusted to stop sending: reading pauses while a few frames
  /// have not been taken, and a control ends the stream.
  virtual void admit_throttled() = 0;
  /// Instead of either: ends the call, and tells the caller why. It needs no turn.
  virtual void turn_away(const StreamEnd& end) = 0;
  /// Tells the caller what is wrong with its certificate.
  void refuse(const std::string& reason) { turn_away({StreamEnd::Cause::refused, reason}); }
};

}  // namespace mpc
