#include "mpc/network/resolver.h"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <netdb.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <optional>
#include <thread>
#include <utility>

namespace mpc {
namespace {

bool is_numeric(const std::string& host) {
  in_addr parsed{};
  return is_ipv6(host) || inet_pton(AF_INET, host.c_str(), &parsed) == 1;
}

// gRPC takes a list of one family, and calls IPv4 addresses that are written as IPv6 on any host.
std::string target_among(const std::vector<std::string>& hosts, std::uint16_t port) {
  const bool ipv6 = std::ranges::any_of(hosts, is_ipv6);
  std::vector<std::string> addresses;
  addresses.reserve(hosts.size());
  for (const std::string& host : hosts)
    addresses.push_back(to_string(Address{ipv6 && !is_ipv6(host) ? "::ffff:" + host : host, port}));
  return fmt::format("{}:{}", ipv6 ? "ipv6" : "ipv4", fmt::join(addresses, ","));
}

}  // namespace

std::vector<std::string> look_up_host(const std::string& name) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* first = nullptr;
  if (getaddrinfo(name.c_str(), nullptr, &hints, &first) != 0) return {};
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> found(first, freeaddrinfo);
  std::vector<std::string> hosts;
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    std::array<char, INET6_ADDRSTRLEN> text{};
    const int failed = getnameinfo(entry->ai_addr, entry->ai_addrlen, text.data(), text.size(),
                                   nullptr, 0, NI_NUMERICHOST);
    // A zone, as in fe80::1%eth0, cannot stand in a target.
    if (failed == 0 && std::ranges::count(text, '%') == 0) hosts.emplace_back(text.data());
  }
  return hosts;
}

struct Resolver::Host {
  std::mutex mutex;
  std::condition_variable answered;
  /// Of the look-up that is under way: until when callers wait for it.
  std::optional<std::chrono::steady_clock::time_point> due;
  std::vector<std::string> addresses;
};

Resolver::Resolver(LookUp look_up, std::chrono::milliseconds patience)
    : look_up_(std::move(look_up)), patience_(patience) {}

std::shared_ptr<Resolver::Host> Resolver::host_named(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<Host>& host = hosts_[name];
  if (!host) host = std::make_shared<Host>();
  return host;
}

// Never destroyed: its answers outlast a link, and a thread may call while the process exits.
Resolver& Resolver::shared() {
  static Resolver& resolver = *new Resolver;
  return resolver;
}

std::vector<std::string> Resolver::addresses_of(const std::string& name) {
  if (is_numeric(name)) return {name};
  const std::shared_ptr<Host> host = host_named(name);
  std::unique_lock lock(host->mutex);
  const auto due = host->due.value_or(std::chrono::steady_clock::now() + patience_);
  if (!host->due) {
    // Detached, since a look-up cannot be cancelled, and must not hold up the process's exit.
    std::thread([host, look_up = look_up_, name] {
      std::vector<std::string> answer = look_up(name);
      const std::scoped_lock inner(host->mutex);
      // An outage can look like a name that is gone. The pins make a stale address harmless.
      if (!answer.empty()) host->addresses = std::move(answer);
      host->due.reset();
      host->answered.notify_all();
    }).detach();
    host->due = due;
  }
  host->answered.wait_until(lock, due, [&] { return host->due != due; });
  return host->addresses;
}

std::string Resolver::target(const Address& address) {
  const std::vector<std::string> hosts = addresses_of(address.host);
  return hosts.empty() ? "dns:///" + to_string(address) : target_among(hosts, address.port);
}

}  // namespace mpc
