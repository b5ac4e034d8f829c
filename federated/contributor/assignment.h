#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "mpc/core/random_stream.h"
#include "tercet/contributor.h"

namespace mpc::federated {

/// The positions, among the names of the `open` tasks, of those that a contributor is assigned.
std::vector<std::size_t> assign_tasks(const std::vector<std::string>& open,
                                      const CheckInOptions& options, RandomStream& random);

}  // namespace mpc::federated
