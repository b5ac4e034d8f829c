#include "mpc/network/config.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <system_error>
#include <utility>

#include "mpc/network/config_table.h"
#include "tercet/error.h"

namespace mpc {
namespace {

namespace fs = std::filesystem;

// Puts the file and the key in front of an InputError from `read`.
template <class Read>
auto blame(const ConfigTable& table, std::string_view key, Read read) {
  try {
    return read();
  } catch (const InputError& error) {
    table.refuse(key, error.what());
  }
}

ConfigTable load_versioned(const fs::path& path) {
  ConfigTable file = ConfigTable::load(path);
  if (const std::int64_t version = file.integer("version"); version != config_version) {
    file.refuse("version", fmt::format("this Tercet reads version {}, not {}; use the release that "
                                       "the file was written for",
                                       config_version, version));
  }
  return file;
}

// A name must not pass for a party's number, nor hold the colon of OWNER:DATASET.
std::string read_name(const ConfigTable& table) {
  std::string name = table.text("name");
  const bool plain = std::ranges::all_of(
      name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_'; });
  if (!plain || name.size() > 64 || std::isalpha(static_cast<unsigned char>(name[0])) == 0) {
    table.refuse("name", "must be a letter followed by up to 63 letters, digits, - or _");
  }
  return name;
}

Address read_address(const ConfigTable& table, std::string_view key) {
  const std::string text = table.text(key);
  return blame(table, key, [&] { return parse_address(text); });
}

Certificate read_certificate(const ConfigTable& table) {
  std::optional<Certificate> certificate = Certificate::parse(table.text("certificate"));
  if (!certificate) {
    table.refuse("certificate",
                 "not a certificate; paste the whole PEM text, from -----BEGIN CERTIFICATE-----");
  }
  return *std::move(certificate);
}

// Caught here, a stale certificate stops all three parties at once, and none is left waiting.
Certificate read_current_certificate(const ConfigTable& table, std::string_view holder) {
  Certificate certificate = read_certificate(table);
  if (const std::optional<std::string> problem = certificate.date_problem()) {
    table.refuse("certificate", fmt::format("the certificate of {} {}; check this host's clock, or "
                                            "pin a new one",
                                            holder, *problem));
  }
  return certificate;
}

Identity read_identity(const ConfigTable& file, const Certificate& certificate,
                       std::string_view holder) {
  const fs::path path = file.path("key");
  std::string key = blame(file, "key", [&] { return read_small_file(path); });
  std::error_code ignored;
  if ((fs::status(path, ignored).permissions() & fs::perms::others_all) != fs::perms::none) {
    file.refuse("key", fmt::format("{0} is open to every user; run chmod 600 {0}", path.string()));
  }
  try {
    return {std::move(key), certificate};
  } catch (const InputError& error) {
    file.refuse("key", fmt::format("{}: {}; use the key that the certificate of {} was made for",
                                   path.string(), error.what(), holder));
  }
}

Member read_member(const ConfigTable& table, Party party) {
  table.allow_only({"name", "address", "certificate"});
  const std::string name = read_name(table);
  return {.name = name,
          .address = read_address(table, "address"),
          .certificate = read_current_certificate(table, describe_party(party, name))};
}

Cluster read_cluster(const ConfigTable& referrer) {
  const fs::path path = referrer.path("cluster");
  std::error_code ignored;
  if (!fs::exists(path, ignored)) {
    referrer.refuse("cluster", fmt::format("there is no {}; check the path", path.string()));
  }
  const ConfigTable file = load_versioned(path);
  file.allow_only({"version", "party"});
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
  return blame(file, "party", [&] { return Cluster(std::move(members)); });
}

Party find_self(const ConfigTable& file, const Cluster& cluster) {
  const std::string name = file.text("name");
  for (const Party party : all_parties) {
    if (cluster[party].name == name) return party;
  }
  file.refuse("name", fmt::format(R"(the cluster has no party "{}"; choose {}, {} or {})", name,
                                  cluster[0].name, cluster[1].name, cluster[2].name));
}

std::chrono::seconds read_startup_wait(const ConfigTable& file) {
  constexpr std::string_view key = "startup_wait_seconds";
  constexpr std::chrono::seconds longest = std::chrono::weeks(1);
  if (!file.has(key)) return default_startup_wait;
  const std::chrono::seconds wait(file.integer(key));
  if (wait.count() < 1 || wait > longest) {
    file.refuse(key, fmt::format("must be from 1 to {}, which is a week", longest.count()));
  }
  return wait;
}

std::vector<AdmittedClient> read_clients(const ConfigTable& file) {
  std::vector<AdmittedClient> clients;
  for (const ConfigTable& table : file.tables("client")) {
    table.allow_only({"name", "certificate", "allow_all"});
    AdmittedClient client{.name = read_name(table),
                          .certificate = read_certificate(table),
                          .allow_all = table.has("allow_all") && table.boolean("allow_all")};
    for (const AdmittedClient& earlier : clients) {
      constexpr std::string_view repeated = "an earlier client has the same; each needs its own";
      if (earlier.name == client.name) table.refuse("name", repeated);
      if (earlier.certificate == client.certificate) table.refuse("certificate", repeated);
    }
    clients.push_back(std::move(client));
  }
  return clients;
}

}  // namespace

PartyConfig load_party_config(const fs::path& path) {
  const ConfigTable file = load_versioned(path);
  file.allow_only(
      {"version", "name", "cluster", "key", "listen", "startup_wait_seconds", "client"});
  const Cluster cluster = read_cluster(file);
  const Party self = find_self(file, cluster);
  return {.cluster = cluster,
          .self = self,
          .identity = read_identity(file, cluster[self].certificate, cluster.describe(self)),
          .listen = file.has("listen") ? read_address(file, "listen") : cluster[self].address,
          .startup_wait = read_startup_wait(file),
          .clients = read_clients(file)};
}

ClientConfig load_client_config(const fs::path& path) {
  const ConfigTable file = load_versioned(path);
  file.allow_only({"version", "cluster", "key", "certificate"});
  constexpr std::string_view holder = "this client";
  return {.cluster = read_cluster(file),
          .identity = read_identity(file, read_current_certificate(file, holder), holder)};
}

}  // namespace mpc
