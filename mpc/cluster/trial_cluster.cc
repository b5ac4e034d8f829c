#include "mpc/cluster/trial_cluster.h"

#include <fmt/format.h>

#include "mpc/cluster/config.h"
#include "mpc/cluster/config_text.h"
#include "mpc/cluster/new_files.h"
#include "tercet/error.h"

namespace mpc {

namespace fs = std::filesystem;

Cluster write_trial_cluster(const fs::path& directory, const TrialClusterOptions& options) {
  if (options.hosts.size() != 3) {
    throw InputError(fmt::format("a cluster needs three hosts, not {}; write H:P,H:P,H:P",
                                 options.hosts.size()));
  }
  const std::array<std::string, 3> names{"party0", "party1", "party2"};
  const std::array identities{Identity::generate(names[0]), Identity::generate(names[1]),
                              Identity::generate(names[2])};
  const Identity client = Identity::generate("client");
  const auto member = [&](int i) {
    return Member{names[i], parse_address(options.hosts[i]), identities[i].certificate()};
  };
  Cluster cluster({member(0), member(1), member(2)}, options.link);

  NewFiles files;
  files.ensure_folder(directory);
  const auto add = [&](const fs::path& config, const std::string& text, const Identity& identity) {
    const fs::path folder = config.parent_path();
    files.add_folder(folder, 0700);
    files.add_file(folder / "key.pem", identity.key_pem(), 0600);
    files.add_file(folder / "cluster.toml", cluster_toml(cluster), 0644);
    files.add_file(config, text, 0644);
  };
  const std::string admission = client_table({.name = "client",
                                              .certificate = client.certificate(),
                                              .roles = {ClientRole::owner, ClientRole::analyst},
                                              .allow_all = options.allow_all});
  for (const Party party : all_parties) {
    const fs::path folder = directory / cluster[party].name;
    add(folder / "party.toml", party_toml(cluster[party].name, cluster[party].address) + admission,
        identities[party.number()]);
    files.add_file(folder / "store.key", new_store_key(), 0600);
  }
  add(directory / "client" / "client.toml", client_toml("client", client.certificate()), client);
  files.keep();
  return cluster;
}

}  // namespace mpc
