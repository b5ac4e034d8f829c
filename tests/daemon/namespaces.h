#pragma once

#include <unistd.h>

#include <memory>
#include <stdexcept>
#include <string>

#include "daemon/daemons.h"

namespace mpc::testing {

/// Four hosts, each a network namespace, on a bridge in a fifth. Nothing leads out of them.
class Namespaces {
 public:
  static constexpr int hosts = 4;

  /// Null without the rights to make them.
  static std::unique_ptr<Namespaces> make() {
    std::unique_ptr<Namespaces> made(new Namespaces);
    if (Process({"ip", "netns", "add", name(hosts)}).wait().status != 0) return nullptr;
    ip(hosts, {"link", "add", "bridge0", "type", "bridge"});
    ip(hosts, {"link", "set", "bridge0", "up"});
    for (int host = 0; host < hosts; ++host) {
      ip(hosts, {"netns", "add", name(host)});
      ip(hosts,
         {"link", "add", port(host), "type", "veth", "peer", "name", "eth0", "netns", name(host)});
      ip(hosts, {"link", "set", port(host), "master", "bridge0", "up"});
      ip(host, {"address", "add", address(host) + "/24", "dev", "eth0"});
      for (const char* device : {"eth0", "lo"}) ip(host, {"link", "set", device, "up"});
    }
    return made;
  }

  Namespaces(const Namespaces&) = delete;
  Namespaces& operator=(const Namespaces&) = delete;
  ~Namespaces() {
    for (int host = 0; host <= hosts; ++host) Process({"ip", "netns", "delete", name(host)}).wait();
  }

  static std::string address(int host) { return "192.0.2." + std::to_string(host + 1); }
  /// What goes before a command that is to run there, with mounts of its own.
  static Words launcher(int host) { return {"ip", "netns", "exec", name(host)}; }
  /// Off the bridge, a host's packets vanish, and nobody is told.
  static void connect(int host, bool connected) {
    ip(hosts, Words{"link", "set", port(host)} +
                  (connected ? Words{"master", "bridge0"} : Words{"nomaster"}));
  }

 private:
  Namespaces() = default;

  static std::string name(int host) {
    return "tercet-" + std::to_string(getpid()) + "-" + std::to_string(host);
  }
  static std::string port(int host) { return "port" + std::to_string(host); }
  static void ip(int host, const Words& command) {
    const Words where = command[0] == "netns" ? Words{"ip"} : Words{"ip", "-n", name(host)};
    const Outcome outcome = Process(where + command).wait();
    if (outcome.status != 0) throw std::runtime_error("ip failed: " + outcome.err);
  }
};

}  // namespace mpc::testing
