#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace mpc {

/// Turns each column of the row-major, finite `values` into mantissas in place, as `ColumnForm`
/// defines them, and returns the columns' exponents. Those have no upper limit here.
std::vector<int> to_block_float(std::span<double> values, std::size_t columns, bool centered);

/// Replaces each of such values by its column's median distance from its median, among the
/// distances that are not 0.
void to_typical_distances(std::span<double> values, std::size_t columns);

}  // namespace mpc
