#pragma once

#include "mpc/graph/op_def.h"

// Ops that stand for work that the pipeline has yet to do. They are outside the registry, and never
// reach a party.
namespace mpc::placeholders {

/// (value, state, its next value, state, its next value, ...): the value.
const OpDef& updating();
/// (loss, variables...) {gain}: one backward sweep. Only `gradient` uses it.
const OpDef& backward();
/// (backward) {index, type, reached}: the gradient for one of the sweep's variables.
const OpDef& gradient();

inline bool includes(const OpDef* op) {
  return op == &updating() || op == &backward() || op == &gradient();
}

}  // namespace mpc::placeholders
