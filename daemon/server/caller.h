#pragma once

#include <optional>
#include <set>
#include <string>

#include "mpc/cluster/config.h"

namespace mpc::daemon {

/// Who is asking, and what this party lets them do. Another party has no role here.
struct Caller {
  std::string name;
  std::set<ClientRole> roles{};
  bool allow_all = false;

  bool is(ClientRole role) const { return roles.contains(role); }
  /// Throws PolicyError without that role.
  void require(ClientRole role, const std::string& to_do, const PartyConfig& config) const;
};

/// Whoever holds this party's own files.
Caller local_operator(const PartyConfig& config);
/// The holder of a certificate. Throws PolicyError, with the cause, if it is not admitted.
Caller identify(const PartyConfig& config, const Certificate& certificate);
/// A client, if it is still admitted.
std::optional<Caller> find_client(const PartyConfig& config, const std::string& name);

/// Throws InputError unless `name` is a letter or digit followed by up to 63 of those, "-", "_" or
/// ".". `what` is such as "a model".
void require_plain_name(const std::string& name, const std::string& what);

}  // namespace mpc::daemon
