#pragma once

#include <cstddef>

namespace mpc {

/// The accounts of a profile: one for each node of the graph, by position, and then these.
struct Accounts {
  explicit Accounts(std::size_t nodes) : checks(nodes) {}

  std::size_t checks;
  std::size_t sharing = checks + 1;
  std::size_t overhead = checks + 2;
  std::size_t count = checks + 3;
};

}  // namespace mpc
