#pragma once

#include <cstdint>
#include <vector>

#include "tercet/compare.h"
#include "tercet/federated.h"

namespace mpc::testing {

using Integers = std::vector<std::int64_t>;

/// A contributor of one list of integers.
inline ContributorData holding(const Integers& values) { return {{"", Array(values)}}; }

/// Up to four integers from 0 to 100.
inline Tensor small_values() {
  return contributor_input("values", {4},
                           {.bounds = {0, 100}, .kind = Kind::integer, .rows = Rows::at_most});
}

/// Adds every contributor's values to a secret total, and reveals that as "total".
inline Program running_total() {
  const Tensor total = state("total", constant(0), {.bounds = {0, 1e12}});
  const Tensor next = clip(total + federated_sum(sum(small_values())), 0, 1'000'000'000'000);
  return Program("round").update(total, next).reveal("total", next);
}

}  // namespace mpc::testing
