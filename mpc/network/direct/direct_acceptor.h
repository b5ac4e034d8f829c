#pragma once

#include <array>
#include <cstddef>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "mpc/network/listener.h"

namespace mpc {

/// What a direct connection sends first, ahead of TLS, to say which invitation it answers. It
/// admits one connection, which must still prove who it is.
using DirectToken = std::array<std::byte, 17>;

/// Picks direct connections out of those that come to a party's port, and hands each to the thread
/// that invited it. Any thread may call it.
class DirectAcceptor {
 public:
  /// Its token holds until it is used, or until this is dropped.
  struct Invitation {
    DirectToken token{};
    std::promise<std::shared_ptr<Descriptor>> arrival{};
    std::future<std::shared_ptr<Descriptor>> socket = arrival.get_future();
  };

  std::shared_ptr<Invitation> invite();

  /// Whether a connection starts like a token, and so not like TLS.
  static bool claims(const Listener::Connection& connection);
  /// Serves such a connection, as a Listener asks. One whose token does not hold is dropped.
  bool serve(Listener::Connection& connection);

  /// Cuts every connection that it has handed on.
  void cut_all();

 private:
  std::mutex mutex_;
  std::map<DirectToken, std::weak_ptr<Invitation>> invitations_;
  std::vector<std::weak_ptr<Descriptor>> handed_on_;
};

}  // namespace mpc
