#pragma once

#include "mpc/passes/rewriter.h"

namespace mpc {

/// Makes the selections from one tensor, such as its quartiles, slices of one that finds all their
/// ranks. Equal tensors must have been merged.
void share_selections(Rewriter& graph);

}  // namespace mpc
