#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "mpc/network/cluster.h"

namespace mpc {

/// Writes the cluster of three parties' cards, numbered as their names first appear. A second card
/// of one name is that party's next certificate. A file that it replaces passes on its kind of
/// link. Throws InputError if the cards make no cluster, or if `output` exists and is not a cluster
/// file.
Cluster create_cluster_file(const std::vector<std::filesystem::path>& cards,
                            const std::filesystem::path& output);

/// "sha256:" and a digest of the parties' order, names, addresses and certificates, and of the kind
/// of link. How the file was laid out, and which of a party's two certificates came first, make no
/// difference.
std::string fingerprint(const Cluster& cluster);

}  // namespace mpc
