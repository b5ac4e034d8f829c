#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analytics/joint/matching.h"

// A model can use a row that is matched in every file, and misses no value.
namespace mpc::analytics {

/// [rows, 1], the bits of such rows.
Tensor usable_rows(Session& session, const Matching& matching);

/// What a standing rule asks of the usable rows.
struct Floor {
  /// How many people must have one; 0 without a rule.
  std::int64_t people = 0;
  /// If this fraction of the rows is held out, both parts need that many.
  double holdout = 0;
};

/// Throws PolicyError unless the `usable` rows reach the floor. `keys` are their
/// `Matching::people`. It opens one bit, and the message is the same whatever the rows are.
void require_floor(DisclosureLog& disclosure_log, const Floor& floor, const Tensor& usable,
                   const std::optional<Tensor>& keys);

struct RowCounts {
  std::int64_t usable = 0;
  /// Of a join.
  std::optional<std::int64_t> matched{};
  /// Rows of the table, matched if it is a join, that miss a value.
  std::int64_t dropped = 0;

  bool all_kept() const { return !matched && dropped == 0; }
};

/// Replaces each of `tables` by its usable rows, in their order. If they reach the floor, it opens
/// the counts to everyone, and not which rows they are. Throws InputError if there is none.
RowCounts keep_usable(DisclosureLog& disclosure_log, const Matching& matching,
                      std::vector<Tensor>& tables, const Floor& floor = {});
/// Replaces each of `tables` by its rows at which the bits are set, of which there are `count`.
void keep_first(DisclosureLog& disclosure_log, std::vector<Tensor>& tables, const Tensor& bits,
                std::int64_t count);

}  // namespace mpc::analytics
