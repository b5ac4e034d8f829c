#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analytics/ledger.h"
#include "analytics/matching.h"
#include "tercet/tensor.h"

namespace mpc::analytics {

/// A column is faint in a file if it varies there by less than about 2^-faint_bits of its size. Few
/// of its bits are left once it is centred on shares.
inline constexpr int faint_bits = 26;

/// A joint table on shares, in block floating point: column j is mantissas[:, j] * 2^exponents[j].
/// Nobody knows another party's scales.
struct PooledTable {
  /// [rows, columns], with `fine_bits`.
  Tensor mantissas;
  /// [columns], integers.
  Tensor exponents;
  /// No column of `mantissas` has a larger Euclidean norm.
  double column_norm = 1;
  /// The exponents of each file that has mantissas, as its owner shared them.
  std::vector<Tensor> sizes;
};

/// Has each owner read and share its files. It opens nothing. If `centered`, which is only for
/// files side by side, each owner first subtracts its columns' means, and those are lost. A
/// row that misses a value has no meaning.
PooledTable pool(Ledger& ledger, const Matching& matching, bool centered = false);

/// Some columns of a pooled table, each as its `inputs_for`.
struct Columns {
  Tensor mantissas;
  Tensor exponents;
};
Columns select_columns(const PooledTable& table, const Layout& layout,
                       const std::vector<std::string>& names);
/// The columns of 0 and 1 for a matrix of secret bits.
Columns indicator_columns(const Tensor& bits);
Columns side_by_side(const std::vector<Columns>& blocks);

/// For each file of a table that was not centred, a warning for each faint column. Each owner is
/// told only about its own files, which it could work out alone.
std::vector<std::vector<std::string>> faint_warnings(Ledger& ledger, const Layout& layout,
                                                     const PooledTable& table);

}  // namespace mpc::analytics
