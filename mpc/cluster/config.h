#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "mpc/network/cluster.h"
#include "mpc/network/transport.h"

// The files that docs/cluster.md describes. Every mistake in one is an InputError that names the
// file and the key.
namespace mpc {

/// The `version` of the files that this build reads and writes.
inline constexpr int config_version = 1;

inline constexpr std::int64_t default_memory_mb = 4096;
inline constexpr int default_max_jobs = 8;
inline constexpr std::chrono::seconds default_stall_limit{600};
inline constexpr std::chrono::seconds default_checkpoint_interval{60};
/// The fewest contributors whose total a round may release, for operators and contributors alike.
inline constexpr std::int64_t default_min_contributors = 5;

enum class ClientRole : std::uint8_t { party_operator, owner, analyst };

/// "operator", "owner" or "analyst".
std::string_view name_of(ClientRole role);
/// The reverse. Throws InputError for any other word.
ClientRole parse_client_role(std::string_view name);

/// A client that a party's operator has admitted. While a client changes its key, two of these have
/// its name.
struct AdmittedClient {
  std::string name;
  /// It may be out of its dates, which must not stop the party: check them at each call.
  Certificate certificate;
  /// Loaded from a file, it holds all three if `allow_all` is set.
  std::set<ClientRole> roles;
  /// Whether it may run anything without approval.
  bool allow_all = false;
  /// If this key renews another: the fingerprint of the client's first certificate.
  std::string renews{};
};

/// What a party's operator asks of the rounds of one population of contributors.
struct PopulationRules {
  std::string name{};
  std::int64_t min_contributors = 0;
  bool require_eligibility = false;
  /// The privacy budget of all its rounds together, or 0 for none.
  double epsilon = 0;
  double delta = 0;
};

/// A party.toml, with the files that it refers to.
struct PartyConfig {
  /// Where this was read from, and where `cluster` was.
  std::filesystem::path file;
  std::filesystem::path cluster_file;

  Cluster cluster;
  Party self;
  Identity identity;
  Address listen;
  std::chrono::seconds startup_wait;
  /// In bytes, as `Transport::in_flight` has it.
  std::size_t in_flight;
  int threads;
  std::vector<AdmittedClient> clients;

  /// The daemon's folder, and the file that read_store_key opens. Neither need exist yet.
  std::filesystem::path store;
  std::filesystem::path store_key;
  /// In bytes, for all running jobs together.
  std::int64_t memory_budget;
  int max_jobs;
  /// How long a job may make no progress.
  std::chrono::seconds stall_limit;
  std::chrono::milliseconds checkpoint_interval;
  /// Where to serve Prometheus, if at all.
  std::optional<Address> metrics;
  std::vector<PopulationRules> populations{};

  /// The defaults, if the file has no table for it.
  PopulationRules rules_of(const std::string& population) const;
};

/// A client.toml, with the files that it refers to.
struct ClientConfig {
  std::string name;
  Cluster cluster;
  Identity identity;
  /// As a contributor, it takes part in no round that could release a total of fewer.
  std::int64_t min_contributors = default_min_contributors;
};

Cluster load_cluster(const std::filesystem::path& path);
PartyConfig load_party_config(const std::filesystem::path& path);
ClientConfig load_client_config(const std::filesystem::path& path);

/// The same, as if the file held `text`: for checking an edit before it is saved.
PartyConfig parse_party_config(const std::filesystem::path& path, std::string_view text);
ClientConfig parse_client_config(const std::filesystem::path& path, std::string_view text);

/// Tells a party.toml from a client.toml by its keys, whatever the file is called.
bool is_party_config(const std::filesystem::path& path);

/// The key that encrypts the store. Refuses a file that is missing, open to every user, or not 64
/// hexadecimal digits.
std::array<std::byte, 32> read_store_key(const PartyConfig& config);

}  // namespace mpc
