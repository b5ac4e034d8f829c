#pragma once

#include "mpc/graph/op_def.h"

namespace mpc {

/// Every op below.
const Registry& builtin_ops();

namespace ops {

// sources.cc
const OpDef& input();
const OpDef& constant();
const OpDef& uniform();
const OpDef& state();

// elementwise.cc
const OpDef& add();
const OpDef& sub();
const OpDef& mul();
const OpDef& square();
const OpDef& scale();
const OpDef& wrapping();

// reduce.cc
const OpDef& sum();
const OpDef& mean();

// matmul.cc
const OpDef& matmul();

// reshape.cc
const OpDef& reshape();
const OpDef& broadcast();
const OpDef& transpose();

// slice.cc
const OpDef& slice();
const OpDef& pad();
const OpDef& concat();

}  // namespace ops
}  // namespace mpc
