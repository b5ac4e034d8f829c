#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

#include "mpc/network/cluster.h"

// The files that docs/cluster.md describes. Every mistake in one is an InputError that names the
// file and the key.
namespace mpc {

/// The `version` of the files that this build reads and writes.
inline constexpr int config_version = 1;
inline constexpr std::chrono::seconds default_startup_wait{300};

/// A client that a party's operator has admitted.
struct AdmittedClient {
  std::string name;
  Certificate certificate;
  /// Whether it may run anything without approval.
  bool allow_all = false;
};

/// A party.toml, with the files that it refers to.
struct PartyConfig {
  Cluster cluster;
  Party self;
  Identity identity;
  Address listen;
  std::chrono::seconds startup_wait;
  std::vector<AdmittedClient> clients;
};

/// A client.toml, with the files that it refers to.
struct ClientConfig {
  Cluster cluster;
  Identity identity;
};

PartyConfig load_party_config(const std::filesystem::path& path);
ClientConfig load_client_config(const std::filesystem::path& path);

}  // namespace mpc
