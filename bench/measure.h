#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "bench/workloads.h"
#include "tercet/session.h"

namespace mpc::bench {

/// How the parties reach each other.
enum class Network : std::uint8_t {
  loopback,
  wide_area,  ///< Through proxies, with a round trip of 40 ms and 350 Mbit/s.
};

/// A workload at one size.
struct Case {
  Workload workload;
  std::int64_t size = 0;
};

/// The named workloads, once each, or all if none is named; at `size` or else at their defaults.
/// Throws InputError for an unknown name, and LimitError for a size that one of them cannot take.
/// Across a wide area, a workload on daemons is left out, or refused if it is named.
std::vector<Case> select(const std::vector<std::string>& names, std::optional<std::int64_t> size,
                         Network network = Network::loopback);

/// What to do before the first of a workload's runs, and after the last.
struct RunHooks {
  std::function<void()> before{};
  std::function<void()> after{};
};

/// Times a warm workload that has `prepare`, and then checks its result. Throws Error if the result
/// is wrong.
Measurement measure(Session& session, const Case& chosen, const RunHooks& hooks = {});

/// The same on parties of its own, so that no workload's figures depend on what ran before it.
Measurement measure(const Case& chosen, Network network, LinkKind link = LinkKind::grpc);

}  // namespace mpc::bench
