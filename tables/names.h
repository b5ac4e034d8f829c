#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace mpc::tables {

/// Where a name is among `names`, whatever its case and spacing. Throws InputError if it is not.
std::size_t position_among(const std::vector<std::string>& names, const std::string& wanted);

/// Throws InputError if two names differ only in case or spacing.
void require_distinct_names(const std::vector<std::string>& names);

}  // namespace mpc::tables
