#pragma once

#include <cstddef>
#include <vector>

namespace mpc::tables {

/// Combines one or more items as a tree, so that the rounds grow with the logarithm of their
/// number.
template <class T, class Combine>
T pairwise(std::vector<T> items, const Combine& combine) {
  for (std::size_t next = 0; next + 1 < items.size(); next += 2)
    items.push_back(combine(items[next], items[next + 1]));
  return items.back();
}

}  // namespace mpc::tables
