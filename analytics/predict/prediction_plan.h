#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analytics/joint/layout.h"
#include "analytics/predict/prediction.h"

// What follows for `predict` from its options and from public facts, before anything runs. Each
// function throws InputError for what it cannot find.
namespace mpc::analytics {

/// The parties' names now, or else in training.
PartyNames party_names(const PredictOptions& options, const Schema& schema);

/// The party whose number or name was given to `option`.
Party find_party(std::string_view option, const std::string& wanted, const PartyNames& names);
/// The party that `options.to` names, if it is given.
std::optional<Party> find_recipient(const PredictOptions& options, const PartyNames& names);

Selection selection_of(const PredictOptions& options, const Schema& schema);

struct PredictionPlan {
  /// With the model's dictionaries.
  Layout layout;
  /// The parts whose rows are predicted: of stacked files, the recipient's own; and otherwise its
  /// first. Without a recipient, all and the first.
  std::vector<std::size_t> parts{};
  /// Those rows in the joint table.
  std::vector<std::int64_t> rows{};
};
PredictionPlan plan_prediction(Layout layout, const Schema& schema, std::optional<Party> recipient,
                               const PartyNames& names);

}  // namespace mpc::analytics
