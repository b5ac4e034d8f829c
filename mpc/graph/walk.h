#pragma once

#include <functional>
#include <vector>

#include "mpc/graph/node.h"
#include "tercet/program.h"

namespace mpc {

/// Every tensor that `roots` depend on, once each, with operands before their users. The order
/// follows from the graph's structure alone. A state counts as a leaf: its initial value is not
/// visited. Nor are the operands of a tensor that `is_leaf`.
std::vector<Tensor> topological_order(const std::vector<Tensor>& roots,
                                      const std::function<bool(const Tensor&)>& is_leaf = {});

/// Each state and value that a program updates, and each value that it reveals.
std::vector<Tensor> roots_of(const Program& program);

/// The same program, with each input, state and coin x changed to replace(x).
Program replace_sources(const Program& program,
                        const std::function<Tensor(const Tensor&)>& replace);

}  // namespace mpc
