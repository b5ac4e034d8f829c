#pragma once

#include <vector>

#include "mpc/graph/graph.h"
#include "tercet/explanation.h"
#include "tercet/program.h"

namespace mpc {

/// The openings of `program.explain()`, without the work of its forecasts.
std::vector<Explanation::Opening> explain_openings(const Program& program);

/// What a party can tell of a graph as it arrived, without the passes.
struct Outlook {
  /// Whether a run opens a verdict on its range checks.
  bool has_verdict = false;
  Explanation::Forecast fast{};
  /// The most bytes that a run needs beside its inputs and states, under either plan.
  std::int64_t working_memory = 0;
};
Outlook outlook_of(const Graph& graph);

}  // namespace mpc
