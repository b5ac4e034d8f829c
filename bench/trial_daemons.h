#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "mpc/network/reserved_port.h"
#include "tercet/link.h"
#include "tercet/party.h"

namespace mpc::bench {

/// A trial cluster on loopback, in a temporary folder, whose client may run anything. Its daemons
/// end with this object, or with the thread that started them.
class TrialDaemons {
 public:
  explicit TrialDaemons(LinkKind link);
  TrialDaemons(const TrialDaemons&) = delete;
  TrialDaemons& operator=(const TrialDaemons&) = delete;
  ~TrialDaemons();

  std::string config(Party party) const;
  std::string client_config() const { return folder_ / "client/client.toml"; }
  /// Returns once all three are ready. Throws Error if they do not get there.
  void start();
  /// The most memory that one of them has had resident, in bytes.
  std::int64_t peak_memory() const;

 private:
  std::array<ReservedPort, 3> ports_;
  std::filesystem::path folder_;
  std::vector<pid_t> children_;
};

}  // namespace mpc::bench
