#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analytics/recipes/recipe.h"
#include "client/job_results.h"
#include "daemon/datasets/uploads.h"
#include "daemon/store/store.h"

namespace mpc::daemon {

/// What `tercet status` finds out about one party.
struct PartyStatus {
  std::string name;
  std::string address;
  bool ready = false;
  /// From here, and from that party to the next. None if there was no answer.
  std::optional<double> round_trip{};
  std::optional<double> link_round_trip{};
  std::optional<std::int64_t> expires{};
  std::string release{};
  /// Each names its cause and the way out. A certificate that is about to expire is among them.
  std::vector<std::string> problems{};
};

/// A command's way to the daemons. With a client.toml it calls all three. With a party.toml it is
/// that party's operator, and opens the store itself, whether or not the daemon runs.
class ClusterClient {
 public:
  /// `warn` hears of parties that did not answer while others did.
  ClusterClient(const std::string& config, std::function<void(const std::string&)> warn);

  const Cluster& cluster() const { return daemons_.cluster(); }
  std::vector<PartyStatus> status();

  /// The answers of the parties at which the caller has the right. Throws if there are none, and,
  /// if `strict`, also if a party could not be reached.
  std::vector<std::pair<Party, v1::Answer>> ask(const v1::Question& question, bool strict = false);

  v1::Source add_file(const std::string& name, const std::string& path, const CsvFormat& format);
  /// Returns the dataset's full name, once all three have it on disk.
  std::string upload(const std::string& name, Party party, const UploadOptions& options);
  void remove(const std::string& name);
  /// At a party that has a store: records the clients that party.toml now admits, and hands the
  /// record of a removal or a return to another party.
  void note_clients();

  /// These return a job's id.
  std::string submit(const analytics::Recipe& recipe, bool attached);
  std::string submit(v1::Work work, bool attached);
  /// A job that opens a dataset or a model to the client, or to one party.
  v1::Work revealing(const std::string& name, std::optional<Party> to);
  /// What a daemon would make of a script or a round, from the public records of what it reads.
  v1::Answer explain(v1::Work work);

  void follow(const std::string& job, const FollowOptions& options);
  /// What the job revealed to this client, if it is its own, and then to each party that the caller
  /// is an operator of.
  std::vector<std::pair<std::optional<Party>, JobResults>> fetch(const std::string& job);

 private:
  DaemonClient& client(const std::string& to_do);
  Store& store();
  std::vector<v1::Answer> try_all(const v1::Question& question);
  std::string hand_in(const v1::Work& work, bool attached);

  std::optional<PartyConfig> party_;
  std::optional<ClientConfig> client_;
  DaemonClient daemons_;
  std::optional<Store> store_;
  std::function<void(const std::string&)> warn_;
};

}  // namespace mpc::daemon
