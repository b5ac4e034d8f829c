#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "mpc/network/transport.h"

namespace mpc::testing {

/// Records every frame on in-memory networks.
class Wiretap {
 public:
  using Frame = std::vector<std::byte>;
  /// One call by which a party sends bytes to a peer, or takes bytes from it.
  struct Call {
    bool sent;
    Party peer;
    std::size_t bytes;
  };

  std::array<std::unique_ptr<Transport>, 3> network();

  const std::vector<Frame>& frames(Party from, Party to) const {
    return frames_[from.number()][to.number()];
  }
  /// In the order in which that party acted.
  const std::vector<Call>& calls(Party party) const { return calls_[party.number()]; }
  /// The size of each frame, link after link.
  std::vector<std::size_t> frame_sizes() const;
  std::int64_t bytes() const;
  void clear() { *this = {}; }

 private:
  std::array<std::array<std::vector<Frame>, 3>, 3> frames_;
  std::array<std::vector<Call>, 3> calls_;
};

}  // namespace mpc::testing
