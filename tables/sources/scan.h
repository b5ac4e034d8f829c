#pragma once

#include <string>
#include <variant>

#include "tercet/table.h"

namespace mpc::tables {

/// What a caller gives for an owner's table. A party that is not the owner gives an empty frame.
using TableSource = std::variant<DataFrame, File>;

/// `Session::table`. `row_labels` stands for a frame's labels, unless those are the rows' numbers.
Table scan(Session& session, TableSource source, const TableOptions& options,
           const std::string& row_labels = "");

}  // namespace mpc::tables
