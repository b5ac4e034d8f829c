#pragma once

#include <vector>

#include "tercet/session.h"

// What `describe`, `train` and `predict` on a `Table` do alike.
namespace mpc::analytics {

/// Throws InputError if a caller who is one party has named no recipient.
void require_recipient(const Session& session, const std::vector<Party>& to);

}  // namespace mpc::analytics
