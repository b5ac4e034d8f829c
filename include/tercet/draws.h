#pragma once

#include <vector>

#include "tercet/tensor.h"

// Random tensors that are meant to differ from run to run, such as the rows of a minibatch. No two
// runs see the same values, and each `Session::reveal` is a run.
namespace mpc {

/// As `uniform`.
Tensor uniform_each_run(const Shape& shape, const Bounds& bounds);

/// As `shuffle`. The tensors line up only within one run.
std::vector<Tensor> shuffle_each_run(const std::vector<Tensor>& tensors);

}  // namespace mpc
