#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analytics/matching.h"

// A model can use a row that is matched in every file, and misses no value.
namespace mpc::analytics {

/// [rows, 1], the bits of such rows.
Tensor usable_rows(Session& session, const Matching& matching);

struct RowCounts {
  std::int64_t usable = 0;
  /// Of a join.
  std::optional<std::int64_t> matched{};
  /// Rows of the table, matched if it is a join, that miss a value.
  std::int64_t dropped = 0;
  /// The usable rows, without those whose key an earlier row has.
  std::int64_t distinct = 0;

  bool all_kept() const { return !matched && dropped == 0; }
};

/// Replaces each of `tables` by its usable rows, in their order. It opens the counts to everyone,
/// and not which rows they are. Throws InputError if there is none.
RowCounts keep_usable(Ledger& ledger, const Matching& matching, std::vector<Tensor>& tables);

}  // namespace mpc::analytics
