#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tables/plan/plan.h"
#include "tables/sources/owners_table.h"
#include "tercet/table.h"

// Work that owners do on their own files, in the clear, before the rows are stacked and joined.
namespace mpc::tables {

/// Has an owner share a matrix for some of its columns, which it knows by those names.
using Block = std::function<Tensor(const OwnersTable&, const std::vector<std::string>&)>;

/// Columns that are next to each other in a table, and came by one route.
struct OwnersColumns {
  RoutePtr route;
  std::vector<std::string> names;
  /// For each of the route's files.
  std::vector<std::vector<std::string>> own_names;

  std::vector<Tensor> blocks(const Block& block) const;
  /// The blocks in the table's places. Each program that uses a join runs it anew.
  Tensor gather(const Block& block) const { return route->move(blocks(block)); }
};

/// All of a table's columns in their order, or none if one has no `Origin` in this session.
std::vector<OwnersColumns> owners_columns(Session& session, const Table& table);

/// What each of them gathers, side by side.
Tensor gather(const std::vector<OwnersColumns>& all, const Block& block);

}  // namespace mpc::tables
