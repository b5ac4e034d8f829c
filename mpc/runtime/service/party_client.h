#pragma once

#include <functional>
#include <memory>
#include <string>

#include "mpc/network/cluster.h"
#include "mpc/runtime/parties.h"

namespace mpc {

/// What is known about why a party's connection ended, such as "its process was killed".
using LossDiagnosis = std::function<std::string(Party)>;

/// Acts for all three parties through their party services, which listen at the addresses in
/// `services`, and returns once they are ready. A party's error is thrown with its class and
/// message. After a party is lost, every call throws the same PeerError.
std::unique_ptr<Parties> connect_parties(const Cluster& services, const Identity& client,
                                         LossDiagnosis diagnose);

/// The same for a new session at three daemons. Secret values are split before they leave.
std::unique_ptr<Parties> attach_to_daemons(const Cluster& cluster, const Identity& client);

}  // namespace mpc
