#pragma once

#include <vector>

#include "mpc/graph/graph.h"
#include "mpc/network/transport.h"
#include "tercet/explanation.h"

namespace mpc {

/// Explains the graph exactly as the parties run it, within its limits. `Program::explain` would
/// run the passes first, and so describe another graph than one that a client made by hand.
Explanation explain(const Graph& graph, std::size_t in_flight = default_in_flight);

/// The part of that which a daemon needs to admit a run.
struct CostForecast {
  /// Whether a run opens a verdict on its range checks.
  bool has_verdict = false;
  bool sorts = false;
  Explanation::Forecast fast{};
  /// The most bytes that a run needs beside its inputs and states, under either plan.
  std::int64_t working_memory = 0;
};
CostForecast forecast_of(const Graph& graph, std::size_t in_flight = default_in_flight);

// The names of the openings that are no output.
inline constexpr const char* guard_opening = "whether the range guard tripped";
inline constexpr const char* check_opening = "which range check failed first, if any";
inline constexpr const char* sort_opening = "the order of shuffled rows, which is random";

/// The program's outputs, and what the verdict and the sorts of its plan reveal.
std::vector<Explanation::Opening> openings_of(const Program& program, bool guarded,
                                              bool has_verdict, bool sorts);

}  // namespace mpc
