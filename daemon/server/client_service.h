#pragma once

#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "daemon/jobs/coordinator.h"
#include "daemon/rounds/contributor_service.h"
#include "daemon/server/services.h"

namespace mpc::daemon {

/// The most calls that may be open at a daemon, and from one caller. Contributors have as many
/// again, so that they cannot crowd out the clients.
inline constexpr int most_calls = 256;
inline constexpr int most_calls_of_a_caller = 32;
inline constexpr int most_calls_of_a_contributor = 4;

/// Takes the calls of clients and contributors.
class ClientService {
 public:
  ClientService(const Services& services, Coordinator& coordinator)
      : services_(services), coordinator_(coordinator) {}

  /// Why a call is turned away. If it is not, it counts as open until `serve` has ended.
  std::optional<StreamEnd> screen(const IncomingStream& call);
  /// Answers the call that has come to `endpoint`, on this thread, until its caller hangs up.
  void serve(Endpoint& endpoint);

 private:
  const Services& services_;
  Coordinator& coordinator_;
  ContributorService contributors_{services_.store, *services_.settings.current()};
  std::mutex mutex_;
  /// The certificate of each open call of a client, and of one that is only a contributor.
  std::multiset<std::string> open_;
  std::multiset<std::string> open_of_contributors_;
};

}  // namespace mpc::daemon
