#include "mpc/network/join.h"

#include "mpc/runtime/joined_party.h"
#include "mpc/runtime/session_impl.h"

namespace mpc {

Session Session::join(const std::string& party_toml) {
  const PartyConfig config = load_party_config(party_toml);
  return Session(std::make_unique<Impl>(std::make_unique<JoinedParty>(
      join_cluster(config), EngineOptions{.threads = config.threads})));
}

}  // namespace mpc
