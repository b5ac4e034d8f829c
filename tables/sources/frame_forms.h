#pragma once

#include "mpc/io/columns/columns.h"
#include "tercet/data_frame.h"

namespace mpc::tables {

/// What `read_columns` gives for a file, of a frame and in the forms that a scan has.
Array form_of_frame(const DataFrame& frame, const ColumnSource& cells, const Type& type);

}  // namespace mpc::tables
