#include "analytics/predict/prediction_plan.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analytics/joint/categories.h"
#include "tercet/error.h"

namespace mpc::analytics {
namespace {

void require_features(const Layout& layout, const Schema& schema) {
  std::vector<std::string> missing;
  for (const Column& feature : schema.features) {
    if (!column_owners(layout, feature.name).empty()) continue;
    if (feature.owners.size() == 1) {
      missing.push_back(
          fmt::format("'{}' of {}", feature.name, describe(feature.owners[0], schema.parties)));
    } else {
      missing.push_back(fmt::format("'{}'", feature.name));
    }
  }
  if (missing.empty()) return;
  throw InputError(fmt::format("the model was trained on {} that no file has: {}; add {}",
                               missing.size() == 1 ? "a column" : "columns",
                               fmt::join(missing, ", "), missing.size() == 1 ? "it" : "them"));
}

}  // namespace

PartyNames party_names(const PredictOptions& options, const Schema& schema) {
  PartyNames names = options.parties;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names.at(i).empty()) names.at(i) = schema.parties.at(i);
  }
  return names;
}

// A number comes first, since a file may be called 2.csv.
Party find_party(std::string_view option, const std::string& wanted, const PartyNames& names) {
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
  throw InputError(fmt::format("{} '{}' names {} party; give the number or name of one of: {}",
                               option, wanted, named.empty() ? "no" : "more than one",
                               fmt::join(choices, ", ")));
}

std::optional<Party> find_recipient(const PredictOptions& options, const PartyNames& names) {
  if (!options.to) return std::nullopt;
  return find_party("`to`", *options.to, names);
}

Selection selection_of(const PredictOptions& options, const Schema& schema) {
  Selection selection = pairing_of(options);
  selection.columns = feature_names(schema);
  selection.values = {schema.label.name};
  selection.lenient = true;
  return selection;
}

PredictionPlan plan_prediction(Layout layout, const Schema& schema, std::optional<Party> recipient,
                               const PartyNames& names) {
  require_features(layout, schema);
  layout.dictionaries = dictionaries_in(schema);
  for (const Column& feature : schema.features) {
    if (feature.categories.empty()) continue;
    for (const Part& part : layout.parts) {
      if (has_column(part, feature.name)) require_file(part, "categories need");
    }
  }
  require_rows_fit(layout);

  PredictionPlan plan{.layout = layout};
  // Files that pair up by position all have the same records.
  const bool own_rows = layout.stacked || layout.joined;
  std::int64_t start = 0;
  for (std::size_t k = 0; k < layout.parts.size(); ++k) {
    const Part& part = layout.parts[k];
    if (!own_rows || recipient.value_or(part.owner) == part.owner) {
      plan.parts.push_back(k);
      for (std::int64_t row = 0; row < part.table.rows; ++row) plan.rows.push_back(start + row);
      if (!layout.stacked) break;
    }
    if (layout.stacked) start += part.table.rows;
  }
  if (!plan.rows.empty()) return plan;
  throw InputError(fmt::format(
      "the files are {}, so a party gets the predictions for its own rows, and {} has none; "
      "change or leave out `to`",
      layout.stacked ? "stacked" : "joined", describe(recipient.value(), names)));
}

}  // namespace mpc::analytics
