#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "mpc/network/address.h"

namespace mpc {

/// A host's IP addresses, as text, by the system's resolver. None if it fails, which can take
/// many seconds.
std::vector<std::string> look_up_host(const std::string& name);

/// Finds hosts for calls, which must not wait for DNS. gRPC's own resolver waits for it at every
/// call, even for a name in /etc/hosts, and so three parties would give up before they had linked.
class Resolver {
 public:
  using LookUp = std::function<std::vector<std::string>(const std::string&)>;

  explicit Resolver(LookUp look_up = look_up_host,
                    std::chrono::milliseconds patience = std::chrono::milliseconds(250));

  /// The one that all links of this process use.
  static Resolver& shared();

  /// A host's IP addresses. It looks the name up afresh, but takes the last answer if that outlasts
  /// `patience` or fails. There may be none.
  std::vector<std::string> addresses_of(const std::string& name);
  /// Those, as gRPC takes them. With none it leaves the name to gRPC, which reports the cause.
  std::string target(const Address& address);

 private:
  struct Host;
  std::shared_ptr<Host> host_named(const std::string& name);

  LookUp look_up_;
  std::chrono::milliseconds patience_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Host>> hosts_;
};

}  // namespace mpc
