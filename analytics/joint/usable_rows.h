#pragma once

#include <cstdint>
#include <vector>

#include "analytics/disclosure_log.h"
#include "analytics/joint/layout.h"
#include "tercet/table.h"

// A model can use a row that misses no value.
namespace mpc::analytics {

/// [places, 1], the bits of such rows. They are public if all the rows were uploaded.
Tensor usable_rows(Session& session, const Table& table, const Dictionaries& dictionaries);

/// What a standing rule asks of the usable rows.
struct Floor {
  /// How many people must have one; 0 without a rule.
  std::int64_t people = 0;
  /// If this fraction of the rows is held out, both parts need that many.
  double holdout = 0;
};

/// Throws PolicyError unless the `usable` rows, whose people have these `keys`, reach the floor. It
/// opens one bit, and the message is the same whatever the rows are.
void require_floor(DisclosureLog& disclosure_log, const Floor& floor, const Tensor& usable,
                   const std::vector<Tensor>& keys);

/// Replaces each of `tables` by its rows at which the bits are set, of which there are `count`.
void keep_first(DisclosureLog& disclosure_log, std::vector<Tensor>& tables, const Tensor& bits,
                std::int64_t count);

}  // namespace mpc::analytics
