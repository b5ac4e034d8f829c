#pragma once

#include <chrono>
#include <cstdint>
#include <memory>

namespace mpc::bench {

struct LinkSpeed {
  std::chrono::microseconds round_trip;
  /// Of each direction of each connection.
  double bits_per_second;
  /// Loopback lets a caller queue megabytes, as a tunnel may. A real link holds far less.
  bool queues_little = false;
};

/// A proxy on loopback that passes connections on to another loopback port, as slowly as a distant
/// link would. It loses nothing, and has no slow start.
class SlowLink {
 public:
  /// Throws Error if it cannot listen.
  SlowLink(std::uint16_t target, LinkSpeed speed);
  SlowLink(const SlowLink&) = delete;
  SlowLink& operator=(const SlowLink&) = delete;
  /// Cuts its connections.
  ~SlowLink();

  std::uint16_t port() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace mpc::bench
