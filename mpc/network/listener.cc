#include "mpc/network/listener.h"

#include <fmt/format.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstddef>
#include <memory>
#include <new>
#include <set>
#include <system_error>

#include "tercet/error.h"

namespace mpc {
namespace {

constexpr rlim_t most_waiting_connections = 512;
constexpr std::chrono::milliseconds rest_without_resources{20};

void switch_on(const Descriptor& socket, int level, int option) {
  const int on = 1;
  setsockopt(socket.get(), level, option, &on, sizeof on);
}

in_port_t& port_in(const addrinfo& candidate) {
  static_assert(offsetof(sockaddr_in, sin_port) == offsetof(sockaddr_in6, sin6_port));
  return reinterpret_cast<sockaddr_in*>(candidate.ai_addr)->sin_port;
}

// Returns errno, or 0. The candidate then holds the port that it got.
int listen_at(addrinfo& candidate, bool is_wildcard, std::vector<Descriptor>& sockets) {
  Descriptor made(socket(candidate.ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (made.get() < 0) return errno;
  switch_on(made, SOL_SOCKET, SO_REUSEADDR);
  if (is_wildcard && candidate.ai_family == AF_INET6) switch_on(made, IPPROTO_IPV6, IPV6_V6ONLY);
  if (bind(made.get(), candidate.ai_addr, candidate.ai_addrlen) != 0 ||
      listen(made.get(), SOMAXCONN) != 0 ||
      getsockname(made.get(), candidate.ai_addr, &candidate.ai_addrlen) != 0)
    return errno;
  sockets.push_back(std::move(made));
  return 0;
}

bool has_hung_up(const Descriptor& socket) {
  char byte = 0;
  const ssize_t count = recv(socket.get(), &byte, 1, MSG_PEEK);
  return count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR);
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Listener::Listener(const Address& address) : port_(address.port), stop_(eventfd(0, EFD_CLOEXEC)) {
  const auto refuse = [&](std::string_view cause, std::string_view way_out) {
    return InputError(
        fmt::format("cannot listen on {}: {}; {}", to_string(address), cause, way_out));
  };
  if (stop_.get() < 0) throw refuse(std::generic_category().message(errno), "raise ulimit -n");
  constexpr std::string_view set_listen =
      "set `listen` or `metrics` in party.toml to an address of this host";

  const bool is_wildcard = address.host == "::";
  addrinfo hints{};
  hints.ai_flags = AI_PASSIVE;
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* first = nullptr;
  if (const int error =
          getaddrinfo(is_wildcard ? nullptr : address.host.c_str(), "0", &hints, &first)) {
    throw refuse(gai_strerror(error), set_listen);
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> candidates(first, freeaddrinfo);

  // A name may stand for an address twice, or for one that this host lacks, but none may be taken.
  std::set<std::string> seen;
  int error = 0;
  for (addrinfo* candidate = first; candidate != nullptr; candidate = candidate->ai_next) {
    if (!seen.emplace(reinterpret_cast<const char*>(candidate->ai_addr), candidate->ai_addrlen)
             .second)
      continue;
    port_in(*candidate) = htons(port_);
    error = listen_at(*candidate, is_wildcard, sockets_);
    if (error == EADDRINUSE) {
      throw refuse("the port is in use", "stop the program that holds it, or choose another port");
    }
    port_ = ntohs(port_in(*candidate));
  }
  if (!sockets_.empty()) return;
  throw refuse(std::generic_category().message(error),
               error == EACCES ? "choose a port above 1023" : set_listen);
}

Listener::~Listener() { eventfd_write(stop_.get(), 1); }

void Listener::start(Serve serve) {
  thread_ = std::jthread([this, serve = std::move(serve)] {
    for (;; std::this_thread::sleep_for(rest_without_resources)) {
      try {
        run(serve);
        return;
      } catch (const std::bad_alloc&) {
        waiting_.clear();
      }
    }
  });
}

// One connection is accepted at a time, so that a caller is heard before a burst can push it out.
void Listener::run(const Serve& serve) {
  for (std::vector<pollfd> watched;; watched.clear()) {
    const auto watch = [&](const Descriptor& each) { watched.push_back({each.get(), POLLIN, 0}); };
    watch(stop_);
    for (const Connection& connection : waiting_) watch(connection.socket);
    for (const Descriptor& socket : sockets_) watch(socket);
    if (poll(watched.data(), watched.size(), -1) < 0)
      std::this_thread::sleep_for(rest_without_resources);

    auto event = watched.begin();
    if (event++->revents != 0) return;
    for (auto each = waiting_.begin(); each != waiting_.end();) {
      const bool done = event++->revents != 0 && (has_hung_up(each->socket) || serve(*each));
      each = done ? waiting_.erase(each) : std::next(each);
    }
    for (; event != watched.end(); ++event) {
      if (event->revents != 0) accept_on(event->fd);
    }
  }
}

void Listener::accept_on(int listener) {
  Descriptor socket(accept4(listener, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (socket.get() < 0) {
    if (errno != EAGAIN && errno != ECONNABORTED)
      std::this_thread::sleep_for(rest_without_resources);
    return;
  }
  // A new descriptor has the lowest free number, so this keeps callers out of the last quarter.
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  if (static_cast<rlim_t>(socket.get()) >= limit.rlim_cur / 4 * 3) return;
  switch_on(socket, IPPROTO_TCP, TCP_NODELAY);
  waiting_.push_back({listener, std::move(socket)});
  if (waiting_.size() > std::min(limit.rlim_cur / 8, most_waiting_connections))
    waiting_.pop_front();
}

}  // namespace mpc
