#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analytics/disclosure_log.h"
#include "tercet/table.h"

// What `describe`, `train` and `predict` on a `Table` do alike.
namespace mpc::analytics {

/// Puts on the record what any work on a table gives away.
void note_table(DisclosureLog& disclosure_log);

/// The same table, in which the rows that have one `key` are also one person.
Table with_key(const Table& table, const std::optional<std::string>& key);

/// The same table, of which a model reads only the rows. If it has dropped some, its owners get no
/// work to do on their whole files, where those would count.
Table own_rows_only(const Table& table);

/// Throws InputError if a caller who is one party has named no recipient.
void require_recipient(const Session& session, const std::vector<Party>& to);

}  // namespace mpc::analytics
