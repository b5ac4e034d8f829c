#pragma once

#include <string>
#include <vector>

#include "mpc/graph/graph.h"
#include "mpc/runtime/inputs.h"

namespace mpc {

/// A run in public words, a line for each fact, each of which can follow "party 1". The first line
/// in which two parties' summaries differ tells their users what to fix.
std::vector<std::string> summarize(const Graph& graph, const Inputs& inputs);

}  // namespace mpc
