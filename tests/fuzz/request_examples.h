#pragma once

#include <string>
#include <vector>

#include "fuzz/party_folder.h"

namespace mpc::testing {

/// Registers the file "party0:visits", and stores the upload "alice:ages" and the model "risk".
void add_sources(daemon::Store& store, const PartyFolder& folder);

/// Valid submissions on those sources, without ids: of each recipe, a script, both kinds of round,
/// an upload and a removal.
std::vector<tercet::v1::Question::Submit> submissions(const daemon::Store& store,
                                                      const PartyFolder& folder);

}  // namespace mpc::testing
