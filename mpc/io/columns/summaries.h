#pragma once

#include "mpc/io/columns/columns.h"

namespace mpc {

/// The `sums` and `extremes` forms. Memory grows with the records, and not with the rows.
Array read_summaries(const ColumnSource& source, const Type& type);

/// The `digits` form.
Array read_digits(const ColumnSource& source);

/// The `digits`, `sums` or `extremes` of each of a column's values, among which NaN is missing.
Array exact_cells_of(const std::vector<double>& values, ColumnForm form);

/// One record of either form, for all of a column's values.
Array summary_of(const std::vector<double>& values, ColumnForm form);

}  // namespace mpc
