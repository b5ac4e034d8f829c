#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "bench/workloads.h"
#include "tercet/session.h"

namespace mpc::bench {

/// A workload at one size.
struct Case {
  Workload workload;
  std::int64_t size = 0;
};

/// The named workloads, once each, or all if none is named; at `size` or else at their defaults.
/// Throws InputError for an unknown name, and LimitError for a size that one of them cannot take.
std::vector<Case> select(const std::vector<std::string>& names, std::optional<std::int64_t> size);

/// Times a warm workload that has `prepare`, and then checks its result. Throws Error if the result
/// is wrong.
Measurement measure(Session& session, const Case& chosen);

}  // namespace mpc::bench
