#pragma once

#include <chrono>
#include <memory>

#include "mpc/network/cluster.h"
#include "mpc/network/direct/direct_stream.h"
#include "mpc/network/link_options.h"

namespace mpc {

/// The transport on a party's streams to the next party and to the previous one.
std::unique_ptr<Transport> direct_transport(const DirectStream::Pair& streams,
                                            const Cluster& cluster, Party self,
                                            const LinkOptions& options,
                                            std::chrono::milliseconds silence_limit);

}  // namespace mpc
