#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "tercet/session.h"
#include "tercet/tensor.h"

namespace mpc::bench {

/// A computation on inputs that are already shared, and its right answer.
struct Trial {
  Tensor result;
  /// Computed in the clear, without the library, in row-major order.
  std::vector<double> expected;
  /// The documented error of the ops.
  double tolerance = 0;
};

struct Workload {
  std::string_view name;
  /// What it computes, in terms of its size N.
  std::string_view work;
  std::int64_t default_size;
  /// The most that a laptop's memory and patience allow.
  std::int64_t max_size;
  /// Draws and shares the inputs.
  Trial (*prepare)(Session& session, std::int64_t size);
};

/// Every workload.
std::span<const Workload> workloads();

}  // namespace mpc::bench
