#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analytics/layout.h"
#include "analytics/prediction.h"

// What follows for `predict` from its options and from public facts, before anything runs. Each
// function throws InputError for what it cannot find.
namespace mpc::analytics {

/// The parties' names now, or else in training.
PartyNames party_names(const PredictOptions& options, const Schema& schema);

/// The party that `options.to` names, if it is given.
std::optional<Party> find_recipient(const PredictOptions& options, const PartyNames& names);

/// Where the model's features are in the joint table.
std::vector<std::int64_t> find_features(const Layout& layout, const Schema& schema);

/// The rows that are predicted. Stacked rows are other records than the recipient's own, so it gets
/// no scores for those.
std::vector<std::int64_t> rows_for(const Layout& layout, std::optional<Party> recipient,
                                   const PartyNames& names);

}  // namespace mpc::analytics
