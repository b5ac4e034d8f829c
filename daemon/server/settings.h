#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <string>

#include "mpc/cluster/config.h"

namespace mpc::daemon {

/// A running daemon's configuration, which follows its files. An edit with a mistake is logged and
/// not taken.
class Settings {
 public:
  explicit Settings(const std::filesystem::path& party_toml);

  /// Which party this is, and its key, stay as they were at the start.
  std::shared_ptr<const PartyConfig> current();

 private:
  std::string stamp() const;

  std::mutex mutex_;
  std::shared_ptr<const PartyConfig> config_;
  std::string stamp_;
};

}  // namespace mpc::daemon
