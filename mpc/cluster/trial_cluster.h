#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "mpc/network/cluster.h"

namespace mpc {

struct TrialClusterOptions {
  /// HOST:PORT of each of the three parties.
  std::vector<std::string> hosts{"127.0.0.1:7470", "127.0.0.1:7471", "127.0.0.1:7472"};
  /// Records at each party that the trial client may run anything.
  bool allow_all = false;
  LinkKind link = LinkKind::grpc;
};

/// Writes DIRECTORY/party{0,1,2}/party.toml and DIRECTORY/client/client.toml, each beside its own
/// keys and a copy of cluster.toml. Whoever calls this has held every key, so it is for trials
/// only. Throws InputError, and leaves nothing behind, if a host is malformed, one of the four
/// folders exists, or a file cannot be written.
Cluster write_trial_cluster(const std::filesystem::path& directory,
                            const TrialClusterOptions& options = {});

}  // namespace mpc
