#pragma once

#include <cstddef>
#include <vector>

#include "mpc/io/columns/columns.h"
#include "tercet/data_frame.h"

namespace mpc::tables {

/// What `read_columns` gives for a file, for those columns of a frame, in the forms that a table
/// has.
Array form_of_frame(const DataFrame& frame, const std::vector<std::size_t>& columns,
                    ColumnForm form, const Type& type);

}  // namespace mpc::tables
