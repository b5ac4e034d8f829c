#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <string>

#include "daemon/store/store.h"
#include "mpc/cluster/trial_cluster.h"
#include "mpc/network/reserved_port.h"
#include "support/scratch_folder.h"

namespace mpc::testing {

/// A time that no run will see, so that a saved input keeps its meaning.
inline constexpr std::int64_t year_2100 = 4'102'444'800;

/// The files of a party whose daemon never starts. Each input finds the store as it first was, so
/// an input that fails does so by itself.
class PartyFolder {
 public:
  const PartyConfig& config() const { return config_; }
  std::string path(const std::string& name) const { return scratch_.path() / name; }

  /// Has `fill` make the store that every input starts from.
  void prepare(const std::function<void(daemon::Store&)>& fill) const {
    {
      daemon::Store store(config_);
      fill(store);
    }
    std::filesystem::copy_file(database_, path("prepared"));
  }

  /// No other may be open.
  daemon::Store fresh_store() const {
    std::filesystem::remove(database_);
    std::filesystem::copy_file(path("prepared"), database_);
    return daemon::Store(config_);
  }

 private:
  ScratchFolder scratch_;
  // Nothing listens there, so that no input could reach a real daemon on this host.
  std::array<ReservedPort, 3> ports_;
  PartyConfig config_ = [this] {
    TrialClusterOptions options{.hosts = {}};
    for (const ReservedPort& port : ports_) options.hosts.push_back(to_string(port.address()));
    write_trial_cluster(scratch_.path(), options);
    return load_party_config(path("party0/party.toml"));
  }();
  std::filesystem::path database_ = config_.store / "tercet.db";
};

}  // namespace mpc::testing
