#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace mpc {

/// Where a party listens.
struct Address {
  /// A name, an IPv4 address, or an IPv6 address without brackets.
  std::string host;
  /// When listening, 0 asks for any free port.
  std::uint16_t port = 0;

  friend bool operator==(const Address&, const Address&) = default;
};

/// Reads HOST:PORT or [IPV6]:PORT, with a port from 1 to 65535. Throws InputError otherwise.
Address parse_address(std::string_view text);
std::string to_string(const Address& address);

/// Whether a host is an IPv6 address, written without brackets.
bool is_ipv6(const std::string& host);

}  // namespace mpc
