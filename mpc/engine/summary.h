#pragma once

#include <string>
#include <vector>

#include "mpc/engine/inputs.h"
#include "mpc/graph/graph.h"

namespace mpc {

/// Such as "secret real[2, 3]". Bounds are left out, since those of a constant are its value.
std::string outline_of(const Type& type);

/// A run by its names, ops and shapes, a line for each fact, each of which can follow "party 1".
/// The first line in which two parties' summaries differ tells their users what to fix. The others
/// have not agreed to this program, so it holds no constant, bound or option, nor a digest of one.
std::vector<std::string> summarize(const Graph& graph, const Inputs& inputs);
/// Where two runs with one summary can differ, as `Intent::left_out` has it.
std::string left_out_of_summary(const Graph& graph);

}  // namespace mpc
