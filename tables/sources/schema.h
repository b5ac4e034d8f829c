#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "mpc/engine/parties.h"
#include "tercet/data_frame.h"

namespace mpc::tables {

/// What every party knows of an owner's table.
struct Schema {
  std::int64_t rows = 0;
  /// Whether its rows have labels other than their numbers, as a pandas frame's may.
  bool labelled = false;
  bool is_file = false;
  std::vector<std::string> names{};
  std::vector<ColumnType> types{};
  /// The positions of the columns that were asked for.
  std::vector<std::int64_t> chosen{};
};

/// Has the owner do `work`, and returns its result at every party. If it throws, so do the others.
std::vector<std::int64_t> at_owner(Parties& parties, const std::string& call, Party owner,
                                   const std::function<std::vector<std::int64_t>()>& work);

/// The same for the owner's description of its table.
Schema published_schema(Parties& parties, Party owner, const std::function<Schema()>& describe);

}  // namespace mpc::tables
