#pragma once

#include "mpc/core/kernels/stacked_product.h"
#include "mpc/graph/node.h"

// The matrix products behind two ops, for the ops that fuse them with more.
namespace mpc {

/// Of an mpc_matmul node.
MatmulStack matmul_stack(const Node& node);
/// Of an mpc_conv2d node, whose filters are the left factor.
MatmulStack conv2d_stack(const Node& node);

}  // namespace mpc
