#include "daemon/server/client_keys.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "daemon/consent/consent.h"
#include "mpc/session/remote/party_wire.h"

namespace mpc::daemon {
namespace {

// The roles of each key of each name, in words. A key that is only renewed has none.
using KeyRoles = std::map<std::string, std::string>;
using AdmittedKeys = std::map<std::string, KeyRoles>;

AdmittedKeys admitted_keys(const PartyConfig& config) {
  AdmittedKeys keys;
  for (const AdmittedClient& client : config.clients) {
    std::vector<std::string_view> roles;
    roles.reserve(client.roles.size());
    for (const ClientRole role : client.roles) roles.push_back(name_of(role));
    keys[client.name][client.certificate.fingerprint()] =
        fmt::format("{}{}", fmt::join(roles, " and "), client.allow_all ? ", with allow_all" : "");
    if (!client.renews.empty()) keys[client.name].try_emplace(client.renews);
  }
  return keys;
}

// A row of `client_keys` has a name that a key was admitted under, the `holder` that this client's
// jobs are kept under, and the key's roles while it is admitted. A row without a fingerprint comes
// from a store of the first format, and stands for whoever is admitted when that is upgraded.
class ClientKeys {
 public:
  ClientKeys(Store& store, const PartyConfig& config)
      : store_(store), party_(config.cluster[config.self].name), admitted_(admitted_keys(config)) {}

  bool is_recorded() const {
    AdmittedKeys recorded;
    for (const Database::Row& row : store_.database.run(
             "SELECT name, fingerprint, roles FROM client_keys WHERE holder = name")) {
      if (row[1].empty() || !row[2].empty() || keys_of(row[0]).contains(row[1]))
        recorded[row[0]][row[1]] = row[2];
    }
    return recorded == admitted_;
  }

  void record() {
    for (const Database::Row& row :
         store_.database.run("SELECT name, fingerprint FROM client_keys WHERE roles != ''")) {
      if (!keys_of(row[0]).contains(row[1])) set_roles(row[0], row[1], "");
    }
    for (const auto& [name, keys] : admitted_) {
      settle_holder(name, keys);
      for (const auto& [fingerprint, roles] : keys) set_roles(name, fingerprint, roles);
    }
    for (const std::string& name :
         store_.database.column("SELECT name FROM client_keys WHERE fingerprint = ''")) {
      if (!admitted_.contains(name)) retire(name, name + " (removed)");
    }
    store_.database.run("DELETE FROM client_keys WHERE fingerprint = ''");
  }

 private:
  KeyRoles keys_of(const std::string& name) const {
    return admitted_.contains(name) ? admitted_.at(name) : KeyRoles();
  }

  void settle_holder(const std::string& name, const KeyRoles& keys) {
    std::set<std::string> holders;
    std::string last_key;
    for (const Database::Row& row : store_.database.run(
             "SELECT fingerprint, holder FROM client_keys WHERE name = ? ORDER BY rowid", {name})) {
      if (row[0].empty() || keys.contains(row[0])) holders.insert(row[1]);
      if (row[1] == name) last_key = row[0];
    }
    if (holders.erase(name) == 0 && !last_key.empty())
      retire(name, fmt::format("{} (removed, {})", name, last_key.substr(0, 23)));
    for (const std::string& holder : holders) rename(holder, name);
  }

  void retire(const std::string& name, const std::string& holder) {
    const PolicyError cause(fmt::format("its client '{}' was removed", name));
    for (const v1::Job& job : store_.jobs.open()) {
      if (job.client() == name)
        store_.jobs.give_up(job.id(), v1::Job::CANCELLED, failure_of(cause));
    }
    Consent consent(store_);
    for (const v1::Grant& grant : consent.list()) {
      if (grant.client() == name)
        consent.end(grant.id(), "it was for an earlier client of that name");
    }
    rename(name, holder);
  }

  void rename(const std::string& from, const std::string& to) {
    for (const std::string& id :
         store_.database.column("SELECT id FROM jobs WHERE client = ?", {from})) {
      store_.jobs.edit(id, [&](v1::Job& job) { job.set_client(to); });
    }
    store_.database.run("UPDATE client_keys SET holder = ? WHERE holder = ?", {to, from});
    store_.audit.add(
        party_, "renamed", "",
        fmt::format("the jobs, uploads and models of '{}' are those of '{}'", from, to));
  }

  void set_roles(const std::string& name, const std::string& key, const std::string& roles) {
    store_.database.run("INSERT OR IGNORE INTO client_keys VALUES (?1, ?2, ?1, '')", {name, key});
    const auto changed = store_.database.run(
        "UPDATE client_keys SET roles = ?3 WHERE name = ?1 AND fingerprint = ?2 AND roles != ?3 "
        "RETURNING 1",
        {name, key, roles});
    if (changed.empty()) return;
    const v1::Mark removed = store_.marks.own(v1::Mark::CLIENT_REMOVED, name, key);
    const std::int64_t changes = store_.marks.value(removed);
    if ((changes % 2 == 1) != roles.empty()) store_.marks.raise(removed, changes + 1);
    store_.audit.add(party_, roles.empty() ? "removed" : "admitted", "",
                     fmt::format("the client '{}' with the certificate {}{}{}", name, key,
                                 roles.empty() ? "" : ", as ", roles));
  }

  Store& store_;
  std::string party_;
  AdmittedKeys admitted_;
};

}  // namespace

void record_clients(Store& store, const PartyConfig& config) {
  ClientKeys keys(store, config);
  if (!keys.is_recorded()) store.database.transaction([&] { keys.record(); });
}

void record_clients(const Services& services) {
  Store& store = services.store;
  if (ClientKeys(store, *services.settings.current()).is_recorded()) return;
  // Read again within the transaction, so that no thread records an older file after a newer one.
  store.database.transaction([&] { record_clients(store, *services.settings.current()); });
}

}  // namespace mpc::daemon
