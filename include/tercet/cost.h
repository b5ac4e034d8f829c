#pragma once

#include <cstdint>

namespace mpc {

/// What running took.
struct Cost {
  /// Wall-clock time, as the caller saw it.
  double seconds = 0;
  /// The payload that all three parties sent each other, without gRPC and TLS framing.
  std::int64_t bytes = 0;
  /// How many times in a row the parties waited for each other's messages.
  std::int64_t rounds = 0;
  /// How many runs tripped the range guard and were repeated in the wide ring.
  std::int64_t reruns = 0;

  Cost& operator+=(const Cost& other) {
    seconds += other.seconds;
    bytes += other.bytes;
    rounds += other.rounds;
    reruns += other.reruns;
    return *this;
  }
};

}  // namespace mpc
