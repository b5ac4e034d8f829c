#pragma once

#include <functional>
#include <string>

#include "mpc/network/listener.h"

namespace mpc::daemon {

/// Answers `GET /metrics` with what `page` gives, over plain HTTP. The server of prometheus-cpp
/// would give each idle connection one of its threads, and Debian builds it without IPv6.
Listener::Serve metrics_server(std::function<std::string()> page);

}  // namespace mpc::daemon
