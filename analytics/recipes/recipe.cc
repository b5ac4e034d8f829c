#include "analytics/recipes/recipe.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analytics/describe/description_plan.h"
#include "analytics/disclosures.h"
#include "analytics/recipes/outcome_wire.h"
#include "analytics/train/training_plan.h"
#include "tercet/error.h"

// Who is given which part of an outcome, and how the parts make a report again.
namespace mpc::analytics {
namespace {

using Outputs = std::map<std::string, Array>;

constexpr const char* mixed_parts = "has parts that do not belong together";

PartyResult party_result_of(const TrainOutcome& outcome, Party self) {
  const Schema& schema = outcome.report.schema;
  if (std::ranges::count(schema.label.owners, self) == 0) return {};
  PartyResult party_result{.for_party = encode_outcome(outcome)};
  if (self == first_label_owner(schema)) party_result.for_caller = party_result.for_party;
  return party_result;
}

PartyResult party_result_of(const PredictOutcome& outcome, Party self) {
  PartyResult party_result;
  if (self == all_parties.front()) {
    PredictOutcome bare{.report = outcome.report};
    bare.report.keys.clear();
    party_result.for_caller = encode_outcome(bare);
  }
  if (self == outcome.report.recipient) party_result.for_party = encode_outcome(outcome);
  return party_result;
}

PartyResult party_result_of(const DescribeOutcome& outcome, Party self) {
  if (self != all_parties.front()) return {};
  return {.for_caller = encode_outcome(outcome)};
}

// Each party has a rule of its own, or none, and one check must satisfy them all.
template <class Options>
Options with_common_floor(Session& session, Options options) {
  const std::int64_t own = options.least_rows;
  for (const Party party : all_parties) {
    options.least_rows = std::max(options.least_rows, session.publish(party, own));
  }
  return options;
}

[[noreturn]] void refuse_result(std::string_view cause) {
  throw InputError(fmt::format("the job's result {}; fetch it again from every party", cause));
}

Array output_named(const Outputs& outputs, const std::string& name) {
  const auto found = outputs.find(name);
  if (found == outputs.end()) refuse_result("lacks " + name);
  return found->second;
}

// It comes from the party that has the losses, but in format 1 each file's owner adds warnings.
TrainReport assemble_training(std::vector<TrainOutcome> parts, const Outputs& outputs) {
  const auto lacks_fit = [](const TrainOutcome& part) { return part.report.loss_history.empty(); };
  std::ranges::stable_sort(parts, {}, lacks_fit);
  TrainOutcome& whole = parts.front();
  if (!outputs.empty() && lacks_fit(whole)) refuse_result("lacks the losses");
  for (auto part = parts.begin() + 1; part != parts.end(); ++part) {
    if (!lacks_fit(*part) || part->column_warnings.size() != whole.column_warnings.size()) {
      refuse_result(mixed_parts);
    }
    for (std::size_t file = 0; file < whole.column_warnings.size(); ++file) {
      if (whole.column_warnings[file].empty()) {
        whole.column_warnings[file] = part->column_warnings[file];
      }
    }
  }
  if (whole.rounding) {
    const Array size = output_named(outputs, coefficients_output);
    if (size.size() != 1) refuse_result(mixed_parts);
    whole.rounding->coefficients = size.item();
  }
  if (outputs.contains(flat_output)) whole.flat = outputs.at(flat_output).values();
  if (outputs.contains(idle_output)) whole.idle = outputs.at(idle_output).values();
  if (outputs.contains(model_output)) whole.model = outputs.at(model_output).values();
  if (outputs.contains(errors_output)) whole.errors = outputs.at(errors_output).values();
  return report_of(whole);
}

PredictReport assemble_prediction(PredictOutcome outcome, const Outputs& outputs) {
  if (outcome.report.recipient) return report_of(outcome);
  outcome.scores = output_named(outputs, predictions_output).values();
  if (outcome.scores.empty()) refuse_result("lacks the predictions");
  outcome.gaps = output_named(outputs, gaps_output).values();
  if (outcome.report.schema.classes.empty()) {
    const Array magnitude = output_named(outputs, trained_magnitude_output);
    if (magnitude.size() != 1) refuse_result(mixed_parts);
    outcome.scores = in_label_units(std::move(outcome.scores), magnitude);
  }
  return report_of(outcome);
}

DescribeReport assemble_description(DescribeOutcome outcome, const Outputs& outputs) {
  const auto words_of = [&](const std::string& name) {
    const Array words = output_named(outputs, name);
    if (words.kind() != Kind::integer) refuse_result(mixed_parts);
    return std::vector(words.integers().begin(), words.integers().end());
  };
  outcome.words = words_of(figures_output(outcome.report));
  if (outcome.report.by) outcome.labels = words_of(groups_output(outcome.report));
  return report_of(outcome);
}

}  // namespace

PartyResult run_recipe(Session& session, const Recipe& recipe, Party self,
                       const Disclosures& approved) {
  DisclosureLog disclosure_log(session, approved);
  if (const auto* options = std::get_if<TrainOptions>(&recipe)) {
    TrainOptions training = with_common_floor(session, *options);
    training.min_group = training.min_group.value_or(least_people);
    return party_result_of(run_training(disclosure_log, training), self);
  }
  if (const auto* options = std::get_if<DescribeOptions>(&recipe)) {
    return party_result_of(run_description(disclosure_log, *options), self);
  }
  const PredictOptions options = with_common_floor(session, std::get<PredictOptions>(recipe));
  return party_result_of(run_prediction(disclosure_log, options), self);
}

Report assemble(const std::vector<v1::RecipeResult>& party_results, const Outputs& outputs) {
  if (party_results.empty()) {
    throw InputError(
        "the job's result holds nothing for this reader; its account says who got what");
  }
  if (std::ranges::all_of(party_results, &v1::RecipeResult::has_train)) {
    std::vector<TrainOutcome> parts;
    std::ranges::transform(party_results, std::back_inserter(parts), train_outcome);
    return assemble_training(std::move(parts), outputs);
  }
  if (party_results.size() > 1) refuse_result(mixed_parts);
  const v1::RecipeResult& only = party_results.front();
  if (only.has_describe()) return assemble_description(describe_outcome(only), outputs);
  return assemble_prediction(predict_outcome(only), outputs);
}

}  // namespace mpc::analytics
