#pragma once

#include <string_view>
#include <vector>

#include "mpc/passes/rewriter.h"

namespace mpc {

/// Merges nodes that apply one op to the same operands, unless they have different names. Inputs,
/// states and random draws are never merged. Returns the op of each node that it removed.
std::vector<std::string_view> merge_common_subexpressions(Rewriter& graph);

}  // namespace mpc
