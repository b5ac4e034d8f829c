#pragma once

#include "mpc/passes/rewriter.h"

namespace mpc {

/// Replaces each `updating` by its value, and appends its states and their next values to the
/// roots, in pairs.
void hoist_updates(Rewriter& graph);

}  // namespace mpc
