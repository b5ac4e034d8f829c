#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "analytics/describe/description.h"
#include "analytics/disclosure_log.h"
#include "analytics/predict/prediction.h"
#include "analytics/train/training.h"
#include "mpc/io/columns/columns.h"
#include "tercet/session.h"

// `train`, `predict` and `describe` as jobs. Each of three daemons runs the same recipe, in step,
// and sees only what is opened to its own party.
namespace mpc::analytics {

using Recipe = std::variant<TrainOptions, PredictOptions, DescribeOptions>;

/// Versioned, canonical JSON. It leaves out what a daemon sets, such as `owners`, and what stays
/// with the client, such as `output`.
std::string encode_recipe(const Recipe& recipe);
/// Throws InputError for any text that `encode_recipe` does not give.
Recipe decode_recipe(std::string_view text);

/// What an operator is asked to approve.
struct Proposal {
  /// Such as "trains a linear model of 'progression'", with every option that was given.
  std::string action;
  /// What is read from each of `files`.
  std::vector<std::vector<std::string>> columns;
  /// Whether it takes row n of several files for the same record.
  bool by_position = false;
  /// Everything that the recipe may open or tell. The client's report is under `caller`.
  Disclosures learns;
  /// An estimate of the bytes that one party needs.
  std::int64_t memory = 0;
};

/// From public facts alone: a table for each of `files`, and the metadata of the model that a
/// prediction reads, if there is such a model. Throws the InputError or LimitError that the recipe
/// would throw for its options, layout, label, features or recipient.
Proposal propose(const Recipe& recipe, const std::vector<TableInfo>& tables,
                 const std::optional<Metadata>& model);

/// One party's part of the result, as versioned JSON. Either may be empty.
struct PartyResult {
  std::string for_caller;
  std::string for_party;
};

/// Runs a recipe as party `self`. Its calls of `session` follow from the recipe and the replies
/// alone. Throws PolicyError before any run that would open or tell what `approved` lacks.
PartyResult run_recipe(Session& session, const Recipe& recipe, Party self,
                       const Disclosures& approved);

using Report = std::variant<TrainReport, PredictReport, DescribeReport>;

/// The client's report, from the three `for_caller` and the outputs to the caller; or an
/// operator's, from its one `for_party` and no outputs. Throws InputError if they do not make a
/// report.
Report assemble(const std::vector<std::string>& party_results,
                const std::map<std::string, Array>& outputs);

}  // namespace mpc::analytics
