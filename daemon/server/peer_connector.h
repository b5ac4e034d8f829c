#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "daemon/server/settings.h"
#include "mpc/network/grpc/endpoint.h"
#include "mpc/network/transport.h"

namespace mpc::daemon {

/// Makes link sets: three links among the parties, for one thread at each. Party 0 calls party 1,
/// which calls party 2, which calls party 0; party 0 then says what the link set is for.
class PeerConnector {
 public:
  /// `next_endpoint` is the server's.
  PeerConnector(Settings& settings, std::function<std::shared_ptr<Endpoint>()> next_endpoint)
      : settings_(settings), next_endpoint_(std::move(next_endpoint)) {}

  /// The link set for `purpose`, which a thread at each party must ask for. Throws PeerError if it
  /// does not come about within 10 s or so.
  std::unique_ptr<Transport> join(const std::string& purpose);
  /// At parties 1 and 2: the same, but null if party 0 has not made it within `patience`.
  std::unique_ptr<Transport> await(const std::string& purpose, std::chrono::milliseconds patience);

  /// At parties 1 and 2: continues the link set whose call has come to `endpoint`, and holds it for
  /// a while for `join`.
  void follow(std::shared_ptr<Endpoint> endpoint);
  /// At party 0: whether party 2's call for the link set with this id is expected now.
  bool is_leading(const std::string& id);
  /// Why the last link set failed here, if it did.
  std::string last_problem();
  /// Ends every wait.
  void stop();

 private:
  std::unique_ptr<Transport> link(std::shared_ptr<Endpoint> endpoint, const std::string& id = "");
  std::unique_ptr<Transport> lead(const std::string& purpose);

  Settings& settings_;
  std::function<std::shared_ptr<Endpoint>()> next_endpoint_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, std::unique_ptr<Transport>*> offered_;
  std::string problem_;
  // The purposes that wait to be led.
  std::list<std::string> queue_;
  // The id of the link set that is being led.
  std::optional<std::string> leading_;
  bool stopping_ = false;
};

}  // namespace mpc::daemon
