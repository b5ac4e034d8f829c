#include "mpc/network/address.h"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <sys/socket.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <system_error>

#include "tercet/error.h"

namespace mpc {
namespace {

bool is_host_name(std::string_view host) {
  return !host.empty() && std::ranges::all_of(host, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '.' || c == '_';
  });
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

}  // namespace mpc
