#include "mpc/network/trial_cluster.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "mpc/network/config.h"
#include "tercet/error.h"

namespace mpc {
namespace {

namespace fs = std::filesystem;

// Makes folders and files that did not exist, and removes them again unless told to keep them.
class NewFiles {
 public:
  NewFiles() = default;
  NewFiles(const NewFiles&) = delete;
  NewFiles& operator=(const NewFiles&) = delete;
  ~NewFiles() {
    std::error_code ignored;
    while (!made_.empty()) {
      fs::remove(made_.back(), ignored);
      made_.pop_back();
    }
  }

  void ensure_folder(const fs::path& path) {
    fs::path prefix;
    for (const fs::path& part : path) {
      prefix /= part;
      std::error_code ignored;
      if (!fs::is_directory(prefix, ignored)) add_folder(prefix, 0777);
    }
  }

  void add_folder(const fs::path& path, mode_t mode) {
    if (mkdir(path.c_str(), mode) != 0) refuse(path, errno);
    made_.push_back(path);
  }

  void add_file(const fs::path& path, std::string_view text, mode_t mode) {
    const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (file < 0) refuse(path, errno);
    made_.push_back(path);
    int error = 0;
    while (!text.empty() && error == 0) {
      const ssize_t count = write(file, text.data(), text.size());
      if (count < 0) error = errno;
      if (count > 0) text.remove_prefix(static_cast<std::size_t>(count));
    }
    if (close(file) != 0 && error == 0) error = errno;
    if (error != 0) refuse(path, error);
  }

  void keep() { made_.clear(); }

 private:
  [[noreturn]] static void refuse(const fs::path& path, int error) {
    const std::string cause = error == EEXIST ? "it already exists, and nothing is overwritten"
                                              : std::generic_category().message(error);
    throw InputError(
        fmt::format("cannot create {}: {}; choose another directory", path.string(), cause));
  }

  std::vector<fs::path> made_;
};

std::string cluster_toml(const Cluster& cluster) {
  std::string text = fmt::format(
      "# Parties 0, 1 and 2, in that order. This file is public, and the same everywhere.\n"
      "version = {}\n",
      config_version);
  for (const Party party : all_parties) {
    const Member& member = cluster[party];
    text += fmt::format(R"(
[[party]]
name = "{}"
address = "{}"
# {}
certificate = """
{}"""
)",
                        member.name, to_string(member.address), member.certificate.fingerprint(),
                        member.certificate.pem());
  }
  return text;
}

std::string party_toml(const Member& member, const Certificate& client, bool allow_all) {
  return fmt::format(R"(# Paths start from this file's folder.
version = {}
name = "{}"
cluster = "cluster.toml"
key = "key.pem"

# Where to listen, if not on this party's address in the cluster file.
# listen = "0.0.0.0:{}"

# How long to wait for the other two parties to start.
# startup_wait_seconds = {}

[[client]]
name = "client"
allow_all = {}
certificate = """
{}"""
)",
                     config_version, member.name, member.address.port, default_startup_wait.count(),
                     allow_all, client.pem());
}

std::string client_toml(const Certificate& client) {
  return fmt::format(R"(# Paths start from this file's folder.
version = {}
cluster = "cluster.toml"
key = "key.pem"
certificate = """
{}"""
)",
                     config_version, client.pem());
}

}  // namespace

Cluster write_trial_cluster(const fs::path& directory, const TrialClusterOptions& options) {
  if (directory.empty()) throw InputError("the directory's name is empty; give a path, or .");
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
  Cluster cluster({member(0), member(1), member(2)});

  NewFiles files;
  files.ensure_folder(directory);
  const auto add = [&](const fs::path& config, const std::string& text, const Identity& identity) {
    const fs::path folder = config.parent_path();
    files.add_folder(folder, 0700);
    files.add_file(folder / "key.pem", identity.key_pem(), 0600);
    files.add_file(folder / "cluster.toml", cluster_toml(cluster), 0644);
    files.add_file(config, text, 0644);
  };
  for (const Party party : all_parties) {
    add(directory / cluster[party].name / "party.toml",
        party_toml(cluster[party], client.certificate(), options.allow_all),
        identities[party.number()]);
  }
  add(directory / "client" / "client.toml", client_toml(client.certificate()), client);
  files.keep();
  return cluster;
}

}  // namespace mpc
