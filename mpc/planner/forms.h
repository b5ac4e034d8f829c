#pragma once

#include <string_view>

#include "mpc/planner/checks.h"
#include "mpc/planner/wires.h"

namespace mpc {

/// Changes of form, ring and scale that keep a wire's value. Each is paid for once for each wire.
class Forms {
 public:
  Forms(const ProtocolSuite& suite, Wires& wires, Checks& checks)
      : suite_(suite), wires_(wires), checks_(checks) {}

  /// Truncated and replicated, in its own ring.
  Wire replicate(Wire x);
  /// Also checked against its type, and in 64 bits. A public wire stays as it is.
  Wire settle(Wire x);
  /// The form of x to go on with in a linear step: settled, if that is or will be paid for anyway.
  Wire cheapest(Wire x);
  /// Replicated, in the 128-bit ring.
  Wire widen(Wire x);
  /// With more fraction bits, and in additive form if asked. Public numbers become shares in the
  /// ring given; shares stay in their own. The caller has made sure that the ring holds the result.
  WireInfo align(Wire x, const WireInfo& like);

  /// Replicated and within `bounds`, by an exact check.
  Wire require(Wire x, const Bounds& bounds, std::string_view complaint);
  /// Replicated and at most `limit` in size, beyond which the current op's result does not fit: by
  /// the guard where that may be used, and otherwise by an exact check.
  Wire confine(Wire x, double limit);

 private:
  Wire widen_any(Wire x);

  const ProtocolSuite& suite_;
  Wires& wires_;
  Checks& checks_;
};

/// The complaint about a result that a type cannot hold.
std::string too_large_for(int fraction_bits);

}  // namespace mpc
