#include "tables/names.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "mpc/io/names.h"
#include "mpc/io/printable.h"
#include "tercet/error.h"

namespace mpc::tables {

std::size_t position_among(const std::vector<std::string>& names, const std::string& wanted) {
  const auto found = std::ranges::find(names, name_key(wanted), name_key);
  if (found != names.end()) return found - names.begin();
  throw InputError(printable(fmt::format("there is no column '{}'; choose one of '{}'", wanted,
                                         fmt::join(names, "', '"))));
}

void require_distinct_names(const std::vector<std::string>& names) {
  std::map<std::string, std::string> seen;
  for (const std::string& name : names) {
    const auto [first, added] = seen.emplace(name_key(name), name);
    if (added) continue;
    throw InputError(printable(fmt::format(
        "a table would have the two columns '{}' and '{}', whose names count as the same; rename "
        "or drop one",
        first->second, name)));
  }
}

}  // namespace mpc::tables
