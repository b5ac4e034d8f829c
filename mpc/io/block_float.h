#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace mpc {

/// Turns each column of the row-major, finite `values` into mantissas in place, as `ColumnForm`
/// defines them, and returns the columns' exponents. Those have no upper limit here.
std::vector<int> to_block_float(std::span<double> values, std::size_t columns, bool centered);

}  // namespace mpc
