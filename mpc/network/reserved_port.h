#pragma once

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include "mpc/network/address.h"
#include "tercet/error.h"

namespace mpc {

/// A loopback port for a server that is yet to start. The socket is bound but does not listen, so
/// Linux gives the port to nobody who asks for a free one, yet lets a server that names it listen
/// there.
class ReservedPort {
 public:
  ReservedPort() : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    sockaddr_in bound{};
    bound.sin_family = AF_INET;
    bound.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    socklen_t size = sizeof bound;
    auto* generic = reinterpret_cast<sockaddr*>(&bound);
    const int on = 1;
    if (bind(socket_, generic, size) != 0 || getsockname(socket_, generic, &size) != 0 ||
        setsockopt(socket_, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0) {
      close(socket_);
      throw Error("cannot reserve a loopback port");
    }
    address_ = {.host = "127.0.0.1", .port = ntohs(bound.sin_port)};
  }
  ReservedPort(const ReservedPort&) = delete;
  ReservedPort& operator=(const ReservedPort&) = delete;
  ~ReservedPort() { close(socket_); }

  const Address& address() const { return address_; }

 private:
  int socket_;
  Address address_;
};

}  // namespace mpc
