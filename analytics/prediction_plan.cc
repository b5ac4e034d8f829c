#include "analytics/prediction_plan.h"

#include <fmt/format.h>

#include "tercet/error.h"

namespace mpc::analytics {
namespace {

// A number comes first, since a file may be called 2.csv.
Party find_party(const std::string& wanted, const PartyNames& names) {
  std::vector<Party> named;
  std::vector<std::string> choices;
  for (const Party party : all_parties) {
    if (wanted == std::to_string(party.number())) return party;
    if (!wanted.empty() && wanted == names.at(static_cast<std::size_t>(party.number()))) {
      named.push_back(party);
    }
    choices.push_back(describe(party, names));
  }
  if (named.size() == 1) return named.front();
  throw InputError(fmt::format("--to '{}' names {} party; give the number or name of one of: {}",
                               wanted, named.empty() ? "no" : "more than one",
                               fmt::join(choices, ", ")));
}

}  // namespace

PartyNames party_names(const PredictOptions& options, const Schema& schema) {
  PartyNames names = options.parties;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names.at(i).empty()) names.at(i) = schema.parties.at(i);
  }
  return names;
}

std::optional<Party> find_recipient(const PredictOptions& options, const PartyNames& names) {
  if (!options.to) return std::nullopt;
  return find_party(*options.to, names);
}

std::vector<std::int64_t> find_features(const Layout& layout, const Schema& schema) {
  std::vector<std::int64_t> positions;
  std::vector<std::string> missing;
  for (const Column& feature : schema.features) {
    if (!column_owners(layout, feature.name).empty()) {
      positions.push_back(column_position(layout, feature.name));
    } else if (feature.owners.size() == 1) {
      missing.push_back(
          fmt::format("'{}' of {}", feature.name, describe(feature.owners[0], schema.parties)));
    } else {
      missing.push_back(fmt::format("'{}'", feature.name));
    }
  }
  if (missing.empty()) return positions;
  throw InputError(fmt::format("the model was trained on {} that no file has: {}; add {}",
                               missing.size() == 1 ? "a column" : "columns",
                               fmt::join(missing, ", "), missing.size() == 1 ? "it" : "them"));
}

std::vector<std::int64_t> rows_for(const Layout& layout, std::optional<Party> recipient,
                                   const PartyNames& names) {
  std::vector<std::int64_t> rows;
  std::int64_t next = 0;
  for (const Part& part : layout.parts) {
    const bool wanted = !layout.stacked || recipient.value_or(part.owner) == part.owner;
    for (std::int64_t row = 0; wanted && row < part.table.rows; ++row) rows.push_back(next + row);
    next += part.table.rows;
    if (!layout.stacked) break;
  }
  if (!rows.empty()) return rows;
  throw InputError(fmt::format(
      "the files are stacked, so a party gets the predictions for its own rows, and {} has none; "
      "change or leave out --to",
      describe(recipient.value(), names)));
}

}  // namespace mpc::analytics
