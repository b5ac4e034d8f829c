#pragma once

#include <cstdint>
#include <string>

#include "analytics/describe/description.h"
#include "analytics/joint/layout.h"

// What follows for `describe` from its options and the files' public facts, before anything runs.
namespace mpc::analytics {

/// These throw InputError for an option that is out of range.
void require_min_group(std::int64_t min_group);
Selection selection_of(const DescribeOptions& options);

struct DescriptionPlan {
  Layout layout;
  /// The report, so far without figures.
  DescribeReport report;
  /// Whether each owner totals its own rows, and shares a record for each group. Otherwise it
  /// shares one for each row.
  bool totalled = false;
  /// Whether files that are not joined have a key, whose rows then count as one person; and whether
  /// some key has been found to repeat there.
  bool counts_keys = false;
  bool repeats = false;
  /// In the joint table, at most.
  std::int64_t records = 0;
  /// The most columns that one run takes.
  std::int64_t columns_at_once = 0;
};

/// Throws InputError if there is nothing to describe, and LimitError for too many rows.
DescriptionPlan plan_description(const DescribeOptions& options, const Layout& layout,
                                 bool repeats = false);

/// Stands in every word of a `min`, `max` or `median` that is suppressed beside other figures.
std::int64_t absent_word();

/// What the account calls the figures, and the groups' values.
std::string figures_output(const DescribeReport& report);
std::string groups_output(const DescribeReport& report);

}  // namespace mpc::analytics
