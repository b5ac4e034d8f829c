#include "mpc/cluster/config_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/rand.h>

#include <array>
#include <vector>

#include "mpc/core/hex.h"
#include "tercet/error.h"

#include <cmath>

#include "mpc/network/transport.h"

namespace mpc {

std::string toml_string(const Certificate& certificate) {
  return fmt::format("\"\"\"\n{}\"\"\"", certificate.pem());
}

std::string cluster_toml(const Cluster& cluster) {
  std::string text = fmt::format(
      "# Parties 0, 1 and 2, in that order. This file is public, and the same everywhere.\n"
      "version = {}\n",
      config_version);
  if (cluster.link() != LinkKind::grpc)
    text += fmt::format("link = \"{}\"\n", name_of(cluster.link()));
  const auto pin = [&](std::string_view key, const Certificate& certificate) {
    text +=
        fmt::format("# {}\n{} = {}\n", certificate.fingerprint(), key, toml_string(certificate));
  };
  for (const Party party : all_parties) {
    const Member& member = cluster[party];
    text += fmt::format("\n[[party]]\nname = \"{}\"\naddress = \"{}\"\n", member.name,
                        to_string(member.address));
    pin("certificate", member.certificate);
    if (member.next_certificate) pin("next_certificate", *member.next_certificate);
  }
  return text;
}

std::string party_toml(std::string_view name, const Address& address) {
  return fmt::format(R"(# Paths start from this file's folder.
version = {}
name = "{}"
cluster = "cluster.toml"
key = "key.pem"

# Where to listen, if not on this party's address in the cluster file.
# listen = "0.0.0.0:{}"

# How long Session::join waits for the other two parties to start.
# startup_wait_seconds = {}

# How much of a tensor is on its way at a time, in MiB. Between distant hosts, make it about twice
# what the link carries in a round trip.
# in_flight_mb = {}

# How many threads one job computes on. By default, one for each core up to 16.
# threads = 4

# The folder for shares, jobs and approvals, and the key that encrypts the shares. Back up both.
# store = "store"
# store_key = "store.key"

# The memory, in MiB, that running jobs may reserve together, and how many may run at once.
# memory_mb = {}
# max_jobs = {}

# A job fails if it makes no progress for this long.
# stall_seconds = {}

# How often a submitted job saves its state.
# checkpoint_seconds = {}

# Where to serve /metrics for Prometheus, over plain HTTP. By default, nowhere.
# metrics = "127.0.0.1:9470"

# 'tercet clients add' puts admitted clients below. Keep the settings above them.
)",
                     config_version, name, address.port, default_startup_wait.count(),
                     std::ldexp(default_in_flight, -20), default_memory_mb, default_max_jobs,
                     default_stall_limit.count(), default_checkpoint_interval.count());
}

std::string client_table(const AdmittedClient& client) {
  std::vector<std::string> roles;
  roles.reserve(client.roles.size());
  for (const ClientRole role : client.roles) roles.push_back(fmt::format("\"{}\"", name_of(role)));
  return fmt::format(R"(
[[client]]
name = "{}"
roles = [{}]
allow_all = {}
{}certificate = {}
)",
                     client.name, fmt::join(roles, ", "), client.allow_all,
                     client.renews.empty() ? "" : fmt::format("renews = \"{}\"\n", client.renews),
                     toml_string(client.certificate));
}

std::string client_toml(std::string_view name, const Certificate& certificate) {
  return fmt::format(R"(# Paths start from this file's folder.
version = {}

# The name under which each party admits this client.
name = "{}"

# Get this file from a party's operator, and compare its fingerprint.
cluster = "cluster.toml"

# As a contributor, it stays out of rounds that could release a total of fewer than this.
# min_contributors = {}

# The private key, which stays on this host, and its certificate.
key = "key.pem"
certificate = {}
)",
                     config_version, name, default_min_contributors, toml_string(certificate));
}

std::string new_store_key() {
  std::array<unsigned char, 32> key{};
  if (RAND_priv_bytes(key.data(), key.size()) != 1) {
    throw Error("OpenSSL could not draw a random key; check its settings");
  }
  return to_hex(std::as_bytes(std::span(key))) + "\n";
}

}  // namespace mpc
