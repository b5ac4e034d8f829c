#pragma once

#include <vector>

#include "tercet/sorting.h"

namespace mpc {

/// The reverse of `sort_by`.
Tensor unsorted(const Tensor& x, const std::vector<SortKey>& keys);
/// Each element of `sorted`, which has the shape of x, where `sort` takes that element of x from.
Tensor unsorted_lanes(const Tensor& sorted, const Tensor& x, const SortOptions& options);

}  // namespace mpc
