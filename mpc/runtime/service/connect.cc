#include <memory>

#include "mpc/network/config.h"
#include "mpc/runtime/service/party_client.h"
#include "mpc/runtime/session_impl.h"
#include "tercet/session.h"

namespace mpc {

Session Session::connect(const std::string& client_toml) {
  const ClientConfig config = load_client_config(client_toml);
  return Session(std::make_unique<Impl>(attach_to_daemons(config.cluster, config.identity)));
}

}  // namespace mpc
