#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "client/daemon_client.h"
#include "federated/contributor/contribution.h"
#include "tercet/contributor.h"

namespace mpc::federated {

/// A contributor's calls to the three daemons. It waits a while for one that is busy, and otherwise
/// throws the error of a party that fails.
class Uplink {
 public:
  Uplink(const Cluster& cluster, const Identity& identity, std::string population)
      : daemons_(cluster, identity), population_(std::move(population)) {}

  const Cluster& cluster() const { return daemons_.cluster(); }
  const std::string& population() const { return population_; }

  /// Party 0 is the last to open a round, and its word is taken. `offer` checks it.
  std::vector<v1::Task> list();
  std::vector<v1::Task> check_in(const CheckInOptions& options);
  /// None if the round has closed. Throws PeerError unless all three offer what has that id.
  std::optional<v1::Offer> offer(const std::string& round);
  /// In one request, and with a receipt for each.
  std::vector<Receipt> upload(const std::string& round, const std::vector<Parts>& contributions);

 private:
  std::vector<v1::Answer> ask(const std::function<void(Party, v1::ContributorRequest&)>& fill);

  DaemonClient daemons_;
  std::string population_;
};

}  // namespace mpc::federated
