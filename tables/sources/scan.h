#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "tables/plan/plan.h"
#include "tables/sources/owners_table.h"
#include "tercet/table.h"

namespace mpc::tables {

struct ScannedColumn {
  std::string name;
  /// Among the owner's columns.
  std::size_t position = 0;
  ColumnType type = ColumnType::real;
  /// How its numbers are shared. A missing cell is shared as 0.
  InputOptions declared{};
  /// Whether it is a key whose owner refuses a repeat, and can say where.
  bool distinct = false;
};

/// Some columns of a table that every party knows of. Only if its owner can present it in
/// `any_form` do they have an `Origin`.
Table scan(const std::shared_ptr<const OwnersTable>& table, const Relation& relation,
           const std::vector<ScannedColumn>& columns, bool any_form);

}  // namespace mpc::tables
