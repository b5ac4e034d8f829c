#include "mpc/cluster/admitted_clients.h"

#include <fmt/format.h>

#include "mpc/cluster/card.h"
#include "mpc/cluster/config_edit.h"
#include "mpc/cluster/config_text.h"
#include "mpc/cluster/config_values.h"
#include "tercet/error.h"

namespace mpc {
namespace {

namespace fs = std::filesystem;

void require_party_config(const fs::path& path) {
  if (is_party_config(path)) return;
  throw InputError(fmt::format(
      "{} is not a party's configuration; each operator manages clients in its own party.toml",
      path.string()));
}

void save_if_it_loads(const fs::path& path, const ConfigEdit& edit) {
  try {
    parse_party_config(path, edit.text());
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("nothing was changed, because the result would not load: {}", error.what()));
  }
  edit.save();
}

}  // namespace

std::vector<AdmittedClient> list_clients(const fs::path& party_toml) {
  require_party_config(party_toml);
  return load_party_config(party_toml).clients;
}

AdmittedClient admit_client(const fs::path& party_toml, const fs::path& card,
                            const std::set<ClientRole>& roles) {
  require_party_config(party_toml);
  const Card holder = load_card(card);
  if (holder.address) {
    throw InputError(
        fmt::format("{} is a party's card; make a client's with 'tercet keygen' and no --address",
                    card.string()));
  }
  ConfigEdit edit(party_toml);
  AdmittedClient client{.name = holder.name, .certificate = holder.certificate, .roles = roles};
  for (const ConfigTable& table : edit.table().tables("client")) {
    // The old key may be withdrawn before the daemon has seen the two together.
    if (client.renews.empty() && read_name(table) == client.name) {
      client.renews =
          table.has("renews") ? table.text("renews") : read_certificate(table).fingerprint();
    }
    if (read_certificate(table) != holder.certificate) continue;
    throw InputError(
        fmt::format("{} already admits this card, as {}; to change its roles, remove it first",
                    party_toml.string(), read_name(table)));
  }
  edit.append_table("client", client_table(client));
  save_if_it_loads(party_toml, edit);
  return client;
}

std::vector<std::string> remove_client(const fs::path& party_toml, const std::string& name,
                                       const std::optional<std::string>& fingerprint) {
  require_party_config(party_toml);
  ConfigEdit edit(party_toml);
  const std::vector<ConfigTable> tables = edit.table().tables("client");
  std::vector<std::string> removed;
  for (std::size_t i = 0; i < tables.size(); ++i) {
    if (tables[i].text("name") != name) continue;
    const std::string found = read_certificate(tables[i]).fingerprint();
    if (fingerprint && found != *fingerprint) continue;
    edit.remove_table("client", i - removed.size());
    removed.push_back(found);
  }
  if (removed.empty()) {
    throw InputError(fmt::format(R"({} admits no client "{}"{}; see 'tercet clients list')",
                                 party_toml.string(), name,
                                 fingerprint ? " with that fingerprint" : ""));
  }
  save_if_it_loads(party_toml, edit);
  return removed;
}

}  // namespace mpc
