#include "daemon/server/settings.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <utility>

#include "daemon/server/telemetry.h"
#include "tercet/error.h"

namespace mpc::daemon {

Settings::Settings(const std::filesystem::path& party_toml)
    : config_(std::make_shared<const PartyConfig>(load_party_config(party_toml))) {}

std::string Settings::stamp() const {
  std::string text;
  for (const std::filesystem::path& path : {config_->file, config_->cluster_file}) {
    struct stat facts{};
    if (stat(path.c_str(), &facts) != 0) continue;
    text += fmt::format("{} {} {} {} ", facts.st_ino, facts.st_size, facts.st_ctim.tv_sec,
                        facts.st_ctim.tv_nsec);
  }
  return text;
}

std::shared_ptr<const PartyConfig> Settings::current() {
  const std::scoped_lock lock(mutex_);
  const std::string earlier = std::exchange(stamp_, stamp());
  if (earlier == stamp_) return config_;
  try {
    PartyConfig next = load_party_config(config_->file);
    if (next.self != config_->self)
      throw InputError("this would be another party; restart the daemon");
    next.identity = config_->identity;
    config_ = std::make_shared<const PartyConfig>(std::move(next));
    if (!earlier.empty()) log_event("configuration reloaded");
  } catch (const Error& error) {
    log_warning("configuration not reloaded", {{"error", error.what()}});
  }
  return config_;
}

}  // namespace mpc::daemon
