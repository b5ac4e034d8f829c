#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "analytics/describe/description.h"
#include "analytics/disclosure_log.h"
#include "analytics/predict/prediction.h"
#include "analytics/train/training.h"
#include "mpc/io/columns/columns.h"
#include "tercet/session.h"
#include "tercet/v1/recipe.pb.h"

// `train`, `predict` and `describe` as jobs. Each of three daemons runs the same recipe, in step,
// and sees only what is opened to its own party.
namespace mpc::analytics {

namespace v1 = tercet::v1;

using Recipe = std::variant<TrainOptions, PredictOptions, DescribeOptions>;

/// It leaves out what a daemon sets, such as `owners`, and what stays with the client, such as
/// `output`.
v1::Recipe encode_recipe(const Recipe& recipe);
/// Throws InputError for a choice that there is not, and for names that are too long or not UTF-8.
Recipe decode_recipe(const v1::Recipe& message);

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

/// One party's part of the result.
struct PartyResult {
  std::optional<v1::RecipeResult> for_caller{};
  std::optional<v1::RecipeResult> for_party{};
};

/// Runs a recipe as party `self`. Its calls of `session` follow from the recipe and the replies
/// alone. Throws PolicyError before any run that would open or tell what `approved` lacks.
PartyResult run_recipe(Session& session, const Recipe& recipe, Party self,
                       const Disclosures& approved);

using Report = std::variant<TrainReport, PredictReport, DescribeReport>;

/// The client's report, from every `for_caller` and the outputs to the caller; or an
/// operator's, from its one `for_party` and no outputs. Throws InputError if they do not make a
/// report.
Report assemble(const std::vector<v1::RecipeResult>& party_results,
                const std::map<std::string, Array>& outputs);

}  // namespace mpc::analytics
