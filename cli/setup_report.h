#pragma once

#include <string>
#include <vector>

#include "mpc/cluster/config.h"
#include "mpc/cluster/keygen.h"

// What the set-up commands print, as text or as JSON. The keys are a contract, which docs/cli.md
// lists.
namespace mpc::cli {

std::string keys_report(const KeyFiles& files, bool json);
std::string cluster_report(const Cluster& cluster, bool json);
std::string clients_report(const std::vector<AdmittedClient>& clients, bool json);
std::string removal_report(const std::string& name, const std::vector<std::string>& fingerprints,
                           bool json);

}  // namespace mpc::cli
