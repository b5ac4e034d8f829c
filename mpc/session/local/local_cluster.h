#pragma once

#include <cstdint>

#include "mpc/network/cluster.h"
#include "tercet/v1/party.pb.h"

namespace mpc {

inline constexpr const char* loopback_host = "127.0.0.1";

/// Which of its two servers a local party is reached at.
enum class LocalPort : std::uint8_t { peer, client };

/// The three children of a local session, as their cards describe them.
Cluster local_cluster(const tercet::v1::LocalCluster& message, LocalPort port);

/// A certificate from a card. Throws PeerError if it is none.
Certificate local_certificate(const std::string& pem);

}  // namespace mpc
