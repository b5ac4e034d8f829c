#pragma once

#include <optional>

#include "analytics/layout.h"
#include "analytics/ledger.h"
#include "tercet/session.h"
#include "tercet/tensor.h"

namespace mpc::analytics {

/// A stacked column is faint if, within every file, it varies by less than about 2^-faint_bits of
/// its size. Few of its bits are left once it is centred on shares.
inline constexpr int faint_bits = 26;

/// A joint table on shares, in block floating point: column j, less its mean, is
/// mantissas[:, j] * 2^exponents[j]. Nobody knows another party's scales.
struct PooledTable {
  /// [rows, columns], with `fine_bits`.
  Tensor mantissas;
  /// [columns], integers.
  Tensor exponents;
  /// No column of `mantissas` has a larger Euclidean norm.
  double column_norm = 1;
  /// If stacked: [columns], 1 where a column is faint but not constant, and otherwise 0.
  std::optional<Tensor> faint{};
};

/// Has each owner read and share its files. It opens nothing.
PooledTable pool(Session& session, Ledger& ledger, const Layout& layout);

}  // namespace mpc::analytics
