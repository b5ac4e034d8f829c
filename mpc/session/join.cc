#include "mpc/cluster/join.h"

#include <algorithm>
#include <utility>

#include "mpc/session/joined_party.h"
#include "mpc/session/session_impl.h"

namespace mpc {

Session Session::join(const std::string& party_toml) {
  const PartyConfig config = load_party_config(party_toml);
  const auto shares_host = [&](Party party) {
    return config.cluster[party].address.host == config.cluster[config.self].address.host;
  };
  EngineOptions options{
      .threads = config.threads,
      .neighbours = {.on_host = static_cast<int>(std::ranges::count_if(all_parties, shares_host))},
      .store_key = [config] { return read_store_key(config); }};
  return Session(std::make_unique<Impl>(
      std::make_unique<JoinedParty>(join_cluster(config), std::move(options))));
}

}  // namespace mpc
