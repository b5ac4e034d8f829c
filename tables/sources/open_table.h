#pragma once

#include <string>

#include "tables/sources/owners_table.h"
#include "tercet/table.h"

namespace mpc::tables {

/// `Session::table`. `row_labels` stands for a frame's labels, unless those are the rows' numbers.
Table open_table(Session& session, TableSource source, const TableOptions& options,
                 const std::string& row_labels = "");

}  // namespace mpc::tables
