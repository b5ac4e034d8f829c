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

  std::array<std::unique_ptr<Transport>, 3> network();

  const std::vector<Frame>& frames(Party from, Party to) const {
    return frames_[from.number()][to.number()];
  }
  /// The size of each frame, link after link.
  std::vector<std::size_t> frame_sizes() const;
  std::int64_t bytes() const;
  void clear() { frames_ = {}; }

 private:
  std::array<std::array<std::vector<Frame>, 3>, 3> frames_;
};

}  // namespace mpc::testing
