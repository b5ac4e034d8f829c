#include "mpc/network/address.h"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <memory>
#include <system_error>

#include "tercet/error.h"

namespace mpc {
namespace {

bool is_host_name(std::string_view host) {
  return !host.empty() && std::ranges::all_of(host, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '.' || c == '_';
  });
}

// The errno of binding as gRPC does, or 0.
int try_bind(const addrinfo& candidate) {
  const int probe = socket(candidate.ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (probe < 0) return errno;
  const int on = 1;
  setsockopt(probe, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  const int error = bind(probe, candidate.ai_addr, candidate.ai_addrlen) == 0 ? 0 : errno;
  close(probe);
  return error;
}

}  // namespace

bool is_ipv6(const std::string& host) {
  in6_addr parsed{};
  return inet_pton(AF_INET6, host.c_str(), &parsed) == 1;
}

Address parse_address(std::string_view text) {
  const auto refuse = [&](std::string_view cause) {
    return InputError(fmt::format(
        R"("{}" is not an address: {}; write HOST:PORT, as in "lab.example:7470" or "[::1]:7470")",
        text, cause));
  };
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || text.ends_with(']')) throw refuse("it has no port");

  Address address;
  const std::string_view host = text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  address.host = bracketed ? host.substr(1, host.size() - 2) : host;
  if (bracketed ? !is_ipv6(address.host) : !is_host_name(host)) {
    throw refuse("the host is neither a name nor an IP address");
  }
  const std::string_view port = text.substr(colon + 1);
  const auto [end, error] = std::from_chars(port.begin(), port.end(), address.port);
  if (error != std::errc() || end != port.end() || address.port == 0) {
    throw refuse("the port is not a number from 1 to 65535");
  }
  return address;
}

std::string to_string(const Address& address) {
  if (is_ipv6(address.host)) return fmt::format("[{}]:{}", address.host, address.port);
  return fmt::format("{}:{}", address.host, address.port);
}

void require_listenable(const Address& address) {
  const auto refuse = [&](std::string_view cause, std::string_view way_out) {
    return InputError(
        fmt::format("cannot listen on {}: {}; {}", to_string(address), cause, way_out));
  };
  constexpr std::string_view set_listen = "set `listen` in party.toml to an address of this host";

  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* first = nullptr;
  const std::string port = std::to_string(address.port);
  if (const int error = getaddrinfo(address.host.c_str(), port.c_str(), &hints, &first)) {
    throw refuse(gai_strerror(error), set_listen);
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> candidates(first, freeaddrinfo);

  // A name may stand for an address that this host lacks, such as ::1, but none may be taken.
  bool usable = false;
  int error = 0;
  for (const addrinfo* candidate = first; candidate != nullptr; candidate = candidate->ai_next) {
    error = try_bind(*candidate);
    if (error == EADDRINUSE) {
      throw refuse("the port is in use", "stop the program that holds it, or choose another port");
    }
    usable = usable || error == 0;
  }
  if (!usable) {
    throw refuse(std::generic_category().message(error),
                 error == EACCES ? "choose a port above 1023" : set_listen);
  }
}

}  // namespace mpc
