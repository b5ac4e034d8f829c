#include "mpc/network/join.h"

#include "mpc/runtime/joined_party.h"
#include "mpc/runtime/session_impl.h"

namespace mpc {

Session Session::join(const std::string& party_toml) {
  return Session(std::make_unique<Impl>(std::make_unique<JoinedParty>(join_cluster(party_toml))));
}

}  // namespace mpc
