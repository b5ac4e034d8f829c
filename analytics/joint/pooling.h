#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analytics/disclosure_log.h"
#include "analytics/joint/matching.h"
#include "tercet/tensor.h"

namespace mpc::analytics {

/// Columns on shares, in block floating point. Nobody knows another party's scales.
struct Columns {
  /// [rows, 2 * columns]. Column j is that of their `long_rows`, times 2^exponents[j].
  Tensor mantissas;
  /// [columns], integers.
  Tensor exponents;
  /// Likewise: the exponent of the place to which each column was rounded.
  Tensor ulps;
};
using PooledTable = Columns;

/// Has each owner read and share its files. It opens nothing. A row that misses a value has no
/// meaning.
PooledTable pool(DisclosureLog& disclosure_log, const Matching& matching);

/// Some columns of a pooled table, each as its `inputs_for`.
Columns select_columns(const PooledTable& table, const Layout& layout,
                       const std::vector<std::string>& names);
/// The columns of 0 and 1 for a matrix of secret bits.
Columns indicator_columns(const Tensor& bits);
Columns side_by_side(const std::vector<Columns>& blocks);
Columns take_rows(const Columns& columns, const std::vector<std::int64_t>& rows);

}  // namespace mpc::analytics
