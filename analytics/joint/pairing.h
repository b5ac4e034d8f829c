#pragma once

#include "analytics/disclosure_log.h"
#include "analytics/joint/layout.h"

// The checks on files whose rows are paired by their numbers.
namespace mpc::analytics {

/// Whether there are several parts, whose rows belong together by their numbers.
bool lies_side_by_side(const Layout& layout);
/// Whether those parts are all files, which may have lines of only separators.
bool may_have_spacing(const Layout& layout);
/// Whether there are several parts, files or uploads, and each has `possible_keys`.
bool may_have_keys(const Layout& layout);
/// Throws InputError if each of them has a column that could be a key, since their rows may then be
/// in different orders.
void require_no_forgotten_key(DisclosureLog& disclosure_log, const Layout& layout);
/// That check, and another. A line of only separators is skipped as spacing, but it may be a record
/// that misses every value. That shifts the rows unnoticed if all such files have some, so then it
/// throws InputError unless they are in the same places.
void require_rows_line_up(DisclosureLog& disclosure_log, const Layout& layout);

}  // namespace mpc::analytics
