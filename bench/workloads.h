#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "tercet/session.h"
#include "tercet/tensor.h"

namespace mpc::bench {

/// One to plan and to fill the buffer pools, and seven that are timed.
inline constexpr int runs_of_a_trial = 8;

/// A computation on inputs that are already shared, and its right answer.
struct Trial {
  Tensor result;
  /// Computed in the clear, in row-major order: without the library, or for a training step by a
  /// cleartext session.
  std::vector<double> expected;
  /// The documented error of the ops.
  double tolerance = 0;
  /// If there are any, each run makes these, and `result` is read after the last.
  std::vector<Update> updates{};
};

struct Measurement {
  /// Of the median run. Sharing the inputs and revealing the result are not part of it.
  Cost cost;
  /// The largest absolute error of any element.
  double max_error = 0;
  /// The seconds of the quickest and the slowest run.
  double fastest = cost.seconds;
  double slowest = cost.seconds;
  /// The most that a party's resident memory grew, in bytes. On daemons, the whole of it.
  std::int64_t party_memory = 0;
  /// What `explain` said of that, if the workload is one program.
  std::optional<std::int64_t> predicted_memory{};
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
  /// In place of that, for a workload that starts daemons of its own and runs once.
  Measurement (*measure)(std::int64_t size, LinkKind link) = nullptr;
};

/// Every workload.
std::span<const Workload> workloads();

}  // namespace mpc::bench
