#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analytics/disclosure_log.h"
#include "analytics/joint/layout.h"
#include "tables/sources/owners_columns.h"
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

/// The dictionary of each of the columns, as a `ColumnSource` has them.
std::vector<Categories> dictionaries_of(const tables::OwnersColumns& columns,
                                        const Dictionaries& dictionaries);

/// Has each owner scale and share the `inputs_for` its columns, if there are any. It opens nothing.
/// A row that misses a value has no meaning.
std::optional<Columns> pool(DisclosureLog& disclosure_log,
                            const std::vector<tables::OwnersColumns>& all,
                            const Dictionaries& dictionaries);

Columns take_columns(const Columns& columns, const std::vector<std::int64_t>& positions);
/// The columns of 0 and 1 for a matrix of secret bits.
Columns indicator_columns(const Tensor& bits);
Columns side_by_side(const std::vector<Columns>& blocks);
Columns take_rows(const Columns& columns, const std::vector<std::int64_t>& rows);

}  // namespace mpc::analytics
