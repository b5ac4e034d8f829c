#pragma once

#include <cstdint>

namespace mpc {

/// What carries the messages among the three parties. Both kinds use mutual TLS with the same
/// pinned certificates and the same port, and give the same results.
enum class LinkKind : std::uint8_t {
  grpc,    ///< A gRPC stream.
  direct,  ///< TLS 1.3 on a plain socket, which gRPC only sets up. It suits fast networks.
};

}  // namespace mpc
