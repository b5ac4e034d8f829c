#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <string>

#include "mpc/network/address.h"
#include "mpc/network/direct/direct_acceptor.h"
#include "mpc/network/listener.h"

namespace mpc {

/// Opens a connection to a DirectAcceptor. It calls all of a host's addresses at once, so that one
/// which never answers holds up no other.
class DirectDialer {
 public:
  DirectDialer(const Address& address, const DirectToken& token);

  /// Does what can be done without waiting. Returns the socket, which does not block, once the
  /// token has been sent on it.
  std::shared_ptr<Descriptor> advance();
  /// Until then: why it will return none, once every address has failed.
  std::optional<std::string> failure() const;

 private:
  void call(const std::string& host, std::uint16_t port);

  DirectToken token_;
  std::list<Descriptor> attempts_;
  std::string last_problem_ = "the name of its host is not found";
};

}  // namespace mpc
