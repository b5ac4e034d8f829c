#include "mpc/network/direct/direct_dialer.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "mpc/network/resolver.h"

namespace mpc {

DirectDialer::DirectDialer(const Address& address, const DirectToken& token) : token_(token) {
  for (const std::string& host : Resolver::shared().addresses_of(address.host))
    call(host, address.port);
}

std::shared_ptr<Descriptor> DirectDialer::advance() {
  for (auto attempt = attempts_.begin(); attempt != attempts_.end();) {
    // This fails with EAGAIN until the socket is connected, and an empty one takes a token whole.
    if (send(attempt->get(), token_.data(), token_.size(), MSG_NOSIGNAL) > 0) {
      auto socket = std::make_shared<Descriptor>(std::move(*attempt));
      attempts_.clear();
      return socket;
    }
    if (errno == EAGAIN) {
      ++attempt;
    } else {
      last_problem_ = std::generic_category().message(errno);
      attempt = attempts_.erase(attempt);
    }
  }
  return nullptr;
}

std::optional<std::string> DirectDialer::failure() const {
  return attempts_.empty() ? std::optional(last_problem_) : std::nullopt;
}

void DirectDialer::call(const std::string& host, std::uint16_t port) {
  addrinfo hints{};
  hints.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV;
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found)) {
    last_problem_ = gai_strerror(error);
    return;
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> target(found, freeaddrinfo);
  Descriptor attempt(socket(target->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const int on = 1;
  if (attempt.get() < 0 ||
      setsockopt(attempt.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
      (connect(attempt.get(), target->ai_addr, target->ai_addrlen) != 0 && errno != EINPROGRESS)) {
    last_problem_ = std::generic_category().message(errno);
    return;
  }
  attempts_.push_back(std::move(attempt));
}

}  // namespace mpc
