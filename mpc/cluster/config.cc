#include "mpc/cluster/config.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <system_error>
#include <utility>

#include "mpc/cluster/config_table.h"
#include "mpc/cluster/config_values.h"
#include "mpc/cluster/core_dumps.h"
#include "mpc/core/kernels/workers.h"
#include "mpc/network/transport.h"
#include "tercet/error.h"

namespace mpc {
namespace {

namespace fs = std::filesystem;

constexpr std::array all_roles{ClientRole::party_operator, ClientRole::owner, ClientRole::analyst};
constexpr std::int64_t seconds_in_a_week = std::chrono::seconds(std::chrono::weeks(1)).count();

std::string read_secret_file(const fs::path& path) {
  std::string text = read_small_file(path);
  std::error_code ignored;
  if ((fs::status(path, ignored).permissions() & fs::perms::others_all) != fs::perms::none) {
    throw InputError(fmt::format("{0} is open to every user; run chmod 600 {0}", path.string()));
  }
  return text;
}

// Pairs the key with whichever of the holder's certificates it was made for.
Identity read_identity(const ConfigTable& file, std::vector<Certificate> certificates,
                       std::string_view holder) {
  const fs::path path = file.path("key");
  const std::string key = file.blame("key", [&] { return read_secret_file(path); });
  // A renewed certificate may have the key of the expired one.
  if (certificates.front().date_problem()) std::ranges::reverse(certificates);
  std::optional<Identity> identity;
  std::string cause;
  for (const Certificate& certificate : certificates) {
    try {
      identity.emplace(key, certificate);
      break;
    } catch (const InputError& error) {
      cause = error.what();
    }
  }
  if (!identity) {
    file.refuse("key", fmt::format("{}: {}; use the key that the certificate of {} was made for",
                                   path.string(), cause, holder));
  }
  require_current(file, "key", identity->certificate(), holder);
  return *std::move(identity);
}

Member read_member(const ConfigTable& table, Party party) {
  table.allow_only({"name", "address", "certificate", "next_certificate"});
  Member member{.name = read_name(table),
                .address = read_address(table, "address"),
                .certificate = read_certificate(table)};
  const std::string holder = describe_party(party, member.name);
  require_fit_key(table, "certificate", member.certificate, holder);
  if (table.has("next_certificate")) {
    member.next_certificate = read_certificate(table, "next_certificate");
    require_fit_key(table, "next_certificate", *member.next_certificate, holder);
  }
  // Caught here, a stale certificate stops all three parties at once, and none is left waiting.
  if (!member.next_certificate || member.next_certificate->date_problem()) {
    require_current(table, "certificate", member.certificate, holder);
  }
  return member;
}

Cluster read_cluster(const ConfigTable& referrer) {
  const fs::path path = referrer.path("cluster");
  std::error_code ignored;
  if (!fs::exists(path, ignored)) {
    referrer.refuse("cluster", fmt::format("there is no {}; check the path, or make the file with "
                                           "'tercet cluster create'",
                                           path.string()));
  }
  return load_cluster(path);
}

Party find_self(const ConfigTable& file, const Cluster& cluster) {
  const std::string name = file.text("name");
  for (const Party party : all_parties) {
    if (cluster[party].name == name) return party;
  }
  file.refuse("name", fmt::format(R"(the cluster has no party "{}"; choose {}, {} or {})", name,
                                  cluster[0].name, cluster[1].name, cluster[2].name));
}

std::int64_t read_count(const ConfigTable& file, std::string_view key, std::int64_t fallback,
                        std::int64_t most) {
  if (!file.has(key)) return fallback;
  const std::int64_t count = file.integer(key);
  if (count < 1 || count > most) file.refuse(key, fmt::format("must be from 1 to {}", most));
  return count;
}

std::chrono::seconds read_seconds(const ConfigTable& file, std::string_view key,
                                  std::chrono::seconds fallback) {
  return std::chrono::seconds(read_count(file, key, fallback.count(), seconds_in_a_week));
}

std::chrono::milliseconds read_checkpoint_interval(const ConfigTable& file) {
  constexpr std::string_view key = "checkpoint_seconds";
  if (!file.has(key)) return default_checkpoint_interval;
  const double seconds = file.number(key);
  if (std::isnan(seconds) || seconds < 0 || seconds > seconds_in_a_week) {
    file.refuse(key, fmt::format("must be from 0 to {}", seconds_in_a_week));
  }
  return std::chrono::milliseconds(std::llround(seconds * 1000));
}

std::size_t read_in_flight(const ConfigTable& file) {
  constexpr std::string_view key = "in_flight_mb";
  if (!file.has(key)) return default_in_flight;
  const double bytes = std::ldexp(file.number(key), 20);
  if (std::isnan(bytes) || bytes < least_in_flight || bytes > most_in_flight) {
    file.refuse(key, fmt::format("must be from {} to {}", std::ldexp(least_in_flight, -20),
                                 most_in_flight >> 20));
  }
  return static_cast<std::size_t>(bytes);
}

fs::path read_path(const ConfigTable& file, std::string_view key, std::string_view fallback) {
  return file.has(key) ? file.path(key) : file.file().parent_path() / fallback;
}

AdmittedClient read_client(const ConfigTable& table) {
  table.allow_only({"name", "certificate", "roles", "allow_all", "renews"});
  AdmittedClient client{.name = read_name(table),
                        .certificate = read_certificate(table),
                        .roles = {},
                        .allow_all = table.has("allow_all") && table.boolean("allow_all"),
                        .renews = table.has("renews") ? table.text("renews") : ""};
  if (table.has("roles")) {
    for (const std::string& role : table.texts("roles")) {
      client.roles.insert(table.blame("roles", [&] { return parse_client_role(role); }));
    }
  }
  if (client.allow_all) client.roles.insert(all_roles.begin(), all_roles.end());
  if (client.roles.empty()) {
    table.refuse("roles", R"(a client needs at least one, as in roles = ["analyst"])");
  }
  return client;
}

// Results are addressed by name and callers are known by key, so either would let a client pass
// for a party.
void require_not_a_party(const ConfigTable& table, const AdmittedClient& client,
                         const Cluster& cluster) {
  for (const Party party : all_parties) {
    const std::string problem =
        fmt::format("{} has the same; a client needs its own", cluster.describe(party));
    if (cluster[party].name == client.name) table.refuse("name", problem);
    for (const Certificate& pinned : cluster[party].certificates()) {
      if (pinned.shares_key_with(client.certificate)) table.refuse("certificate", problem);
    }
  }
}

std::vector<AdmittedClient> read_clients(const ConfigTable& file, const Cluster& cluster) {
  std::vector<AdmittedClient> clients;
  for (const ConfigTable& table : file.tables("client")) {
    AdmittedClient client = read_client(table);
    require_not_a_party(table, client, cluster);
    for (const AdmittedClient& earlier : clients) {
      if (earlier.certificate != client.certificate) continue;
      table.refuse("certificate",
                   fmt::format("the client {} has the same; each needs its own", earlier.name));
    }
    clients.push_back(std::move(client));
  }
  return clients;
}

std::int64_t read_floor(const ConfigTable& table) {
  return read_count(table, "min_contributors", default_min_contributors, 1'000'000'000);
}

std::vector<PopulationRules> read_populations(const ConfigTable& file) {
  std::vector<PopulationRules> populations;
  for (const ConfigTable& table : file.tables("population")) {
    table.allow_only({"name", "min_contributors", "require_eligibility", "epsilon", "delta"});
    PopulationRules rules{read_name(table), read_floor(table),
                          table.has("require_eligibility") && table.boolean("require_eligibility")};
    if (std::ranges::count(populations, rules.name, &PopulationRules::name) > 0)
      table.refuse("name", "another population has the same; merge the two tables");
    if (table.has("epsilon") || table.has("delta")) {
      rules.epsilon = table.number("epsilon");
      rules.delta = table.number("delta");
      if (!(rules.epsilon > 0 && rules.epsilon <= 1e6))
        table.refuse("epsilon", "must be above 0, and at most 1000000");
      if (!(rules.delta >= 1e-30 && rules.delta <= 0.1))
        table.refuse("delta", "must be from 1e-30 to 0.1");
    }
    populations.push_back(rules);
  }
  return populations;
}

std::array<std::byte, 32> parse_store_key(const fs::path& path, std::string_view text) {
  text = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
  std::array<std::byte, 32> key{};
  if (text.size() != 2 * key.size() ||
      text.find_first_not_of("0123456789abcdefABCDEF") != std::string_view::npos) {
    throw InputError(fmt::format(
        "{} is not 64 hexadecimal digits; restore the file that this store was made with",
        path.string()));
  }
  for (std::size_t i = 0; i < key.size(); ++i) {
    const std::string_view digits = text.substr(2 * i, 2);
    std::uint8_t value = 0;
    std::from_chars(digits.begin(), digits.end(), value, 16);
    key[i] = std::byte{value};
  }
  return key;
}

}  // namespace

PopulationRules PartyConfig::rules_of(const std::string& population) const {
  const auto found = std::ranges::find(populations, population, &PopulationRules::name);
  return found != populations.end() ? *found
                                    : PopulationRules{population, default_min_contributors};
}

std::string_view name_of(ClientRole role) {
  constexpr std::array<std::string_view, 3> names{"operator", "owner", "analyst"};
  return names[static_cast<std::size_t>(role)];
}

ClientRole parse_client_role(std::string_view name) {
  for (const ClientRole role : all_roles) {
    if (name_of(role) == name) return role;
  }
  throw InputError(fmt::format(R"("{}" is not a role; choose operator, owner or analyst)", name));
}

Cluster load_cluster(const fs::path& path) {
  const ConfigTable file = ConfigTable::load(path);
  require_version(file);
  file.allow_only({"version", "link", "party"});
  const std::vector<ConfigTable> tables = file.tables("party");
  if (tables.size() != 3) {
    file.refuse("party",
                fmt::format("there must be three [[party]] tables, not {}", tables.size()));
  }
  std::array members{read_member(tables[0], 0), read_member(tables[1], 1),
                     read_member(tables[2], 2)};
  for (const Party party : all_parties) {
    if (members[party.number()].name != members[party.next().number()].name) continue;
    tables[party.number()].refuse("name", "another party has the same name; each needs its own");
  }
  const LinkKind link = read_link_kind(file);
  return file.blame("party", [&] { return Cluster(std::move(members), link); });
}

PartyConfig parse_party_config(const fs::path& path, std::string_view text) {
  forbid_core_dumps();
  const ConfigTable file = ConfigTable::parse(path, text);
  require_version(file);
  file.allow_only({"version", "name", "cluster", "key", "listen", "startup_wait_seconds", "store",
                   "store_key", "memory_mb", "max_jobs", "stall_seconds", "checkpoint_seconds",
                   "metrics", "in_flight_mb", "threads", "client", "population"});
  const Cluster cluster = read_cluster(file);
  const Party self = find_self(file, cluster);
  std::optional<Address> metrics;
  if (file.has("metrics")) metrics = read_address(file, "metrics");
  return {.file = path,
          .cluster_file = file.path("cluster"),
          .cluster = cluster,
          .self = self,
          .identity = read_identity(file, cluster[self].certificates(), cluster.describe(self)),
          .listen = file.has("listen") ? read_address(file, "listen") : cluster[self].address,
          .startup_wait = read_seconds(file, "startup_wait_seconds", default_startup_wait),
          .in_flight = read_in_flight(file),
          .threads = static_cast<int>(read_count(file, "threads", threads_for(1), 256)),
          .clients = read_clients(file, cluster),
          .store = read_path(file, "store", "store"),
          .store_key = read_path(file, "store_key", "store.key"),
          .memory_budget = read_count(file, "memory_mb", default_memory_mb, 1 << 30) << 20,
          .max_jobs = static_cast<int>(read_count(file, "max_jobs", default_max_jobs, 64)),
          .stall_limit = read_seconds(file, "stall_seconds", default_stall_limit),
          .checkpoint_interval = read_checkpoint_interval(file),
          .metrics = metrics,
          .populations = read_populations(file)};
}

ClientConfig parse_client_config(const fs::path& path, std::string_view text) {
  const ConfigTable file = ConfigTable::parse(path, text);
  require_version(file);
  file.allow_only({"version", "name", "cluster", "key", "certificate", "min_contributors"});
  constexpr std::string_view holder = "this client";
  const Certificate certificate = read_certificate(file);
  require_fit_key(file, "certificate", certificate, holder);
  require_current(file, "certificate", certificate, holder);
  return {.name = read_name(file),
          .cluster = read_cluster(file),
          .identity = read_identity(file, {certificate}, holder),
          .min_contributors = read_floor(file)};
}

PartyConfig load_party_config(const fs::path& path) {
  return parse_party_config(path, read_small_file(path));
}

ClientConfig load_client_config(const fs::path& path) {
  return parse_client_config(path, read_small_file(path));
}

// A party's certificate is in the cluster file.
bool is_party_config(const fs::path& path) { return !ConfigTable::load(path).has("certificate"); }

std::array<std::byte, 32> read_store_key(const PartyConfig& config) {
  try {
    return parse_store_key(config.store_key, read_secret_file(config.store_key));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}, `store_key`: {}", config.file.string(), error.what()));
  }
}

}  // namespace mpc
