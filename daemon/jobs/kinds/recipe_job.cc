#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <limits>
#include <set>

#include "daemon/consent/consent.h"
#include "daemon/datasets/datasets.h"
#include "daemon/jobs/job_party.h"
#include "daemon/jobs/kinds/kinds.h"
#include "mpc/io/names.h"
#include "mpc/session/remote/party_wire.h"
#include "mpc/session/session_impl.h"

namespace mpc::daemon {
namespace {

// A recipe with its owners and parties filled in, and what it would do.
struct BoundRecipe {
  analytics::Recipe recipe;
  analytics::Proposal proposal;
};

BoundRecipe bind_recipe(const v1::Work& work, const analytics::PartyNames& names) {
  analytics::Recipe recipe = analytics::decode_recipe(work.recipe());
  std::vector<TableInfo> tables;
  std::visit(
      [&](auto& options) {
        options.parties = names;
        for (const std::string& name : options.files) {
          const v1::Source& source = source_named(work, name, false);
          if (source.columns().empty() || source.shape().empty()) {
            throw InputError(
                fmt::format("'{}' is an array, and this takes tables with named columns", name));
          }
          options.owners.emplace_back(static_cast<int>(source.party()));
          tables.push_back(table_of(source));
        }
      },
      recipe);
  std::optional<Metadata> model;
  if (const auto* predict = std::get_if<analytics::PredictOptions>(&recipe)) {
    model = decode_metadata(source_named(work, predict->model, true).metadata());
  }
  return {recipe, analytics::propose(recipe, tables, model)};
}

Review review_recipe(const v1::Work& work, const std::string& client,
                     const analytics::PartyNames& names) {
  const auto [recipe, proposal] = bind_recipe(work, names);
  Review review{.title = proposal.action,
                .memory = proposal.memory,
                .rows = std::numeric_limits<std::int64_t>::max()};
  v1::Work& rule = review.rule.emplace();
  *rule.mutable_recipe() = work.recipe();
  const auto& files =
      std::visit([](const auto& options) -> auto& { return options.files; }, recipe);
  const auto& key = std::visit([](const auto& options) -> auto& { return options.key; }, recipe);
  for (std::size_t i = 0; i < files.size(); ++i) {
    v1::Source source = source_named(work, files[i], false);
    review.lines.push_back(fmt::format("Uses, of '{}', the columns: {}", files[i],
                                       fmt::join(proposal.columns.at(i), ", ")));
    review.rows = std::min(review.rows, source.shape(0));
    source.clear_version();
    source.clear_shape();
    source.clear_columns();
    source.clear_layout();
    std::set<std::string> keys;
    for (const std::string& column : proposal.columns.at(i)) keys.insert(name_key(column));
    source.mutable_columns()->Add(keys.begin(), keys.end());
    // A column that turns to text would have its categories opened.
    std::set<std::string> texts;
    for (const std::string& column : source.text_columns()) {
      if (keys.contains(name_key(column)) && !same_name(column, key.value_or("")))
        texts.insert(name_key(column));
    }
    source.mutable_text_columns()->Assign(texts.begin(), texts.end());
    *rule.add_sources() = source;
  }
  if (proposal.by_position) {
    review.unfit_for_rule =
        "a standing rule cannot pair the rows of several datasets by position, since one late or "
        "reordered file would mix people up; submit the job with --key and make the rule from "
        "that, or approve each job without --standing";
  }
  if (const auto* predict = std::get_if<analytics::PredictOptions>(&recipe)) {
    *rule.add_sources() = source_named(work, predict->model, true);
  } else if (const auto* description = std::get_if<analytics::DescribeOptions>(&recipe)) {
    review.rows = std::min(review.rows, description->min_group);
  } else if (const std::optional<std::string>& save =
                 std::get<analytics::TrainOptions>(recipe).save) {
    require_plain_name(*save, "a model");
    review.stores.push_back(*save);
    review.lines.push_back(fmt::format(
        "Stores the model '{}' as shares, in place of any of that name that is this client's",
        *save));
    review.openings.push_back(
        fmt::format("Reveals to {}: the model's kind, its columns' names and categories, and the "
                    "label's classes if it has any",
                    parties_and(client)));
    review.openings.emplace_back(
        "Reveals to every client of the daemons: the model's name and sizes; and its kind and its "
        "columns' names, to an analyst who asks to predict with it");
  }
  const auto tell = [&](const std::string& whom, const std::vector<std::string>& facts) {
    for (const std::string& fact : facts)
      review.openings.push_back(fmt::format("Reveals to {}: {}", whom, fact));
  };
  tell(parties_and(client), proposal.learns.everyone);
  for (const Party party : all_parties) {
    tell(analytics::describe(party, names), proposal.learns.parties.at(party.number()));
  }
  tell(fmt::format("the client '{}'", client), proposal.learns.caller);
  review.lines.insert(review.lines.end(), review.openings.begin(), review.openings.end());
  return review;
}

// What only this party knows.
void add_own_options(analytics::Recipe& recipe, const JobContext& context) {
  std::visit([&](auto& options) { options.on_progress = context.on_progress; }, recipe);
  Store& store = context.services.store;
  const std::int64_t least =
      Consent(store).least_rows(store.jobs.find(context.job.id()).value().grant());
  if (auto* training = std::get_if<analytics::TrainOptions>(&recipe)) {
    training->least_rows = least;
  } else if (auto* prediction = std::get_if<analytics::PredictOptions>(&recipe)) {
    prediction->least_rows = least;
    prediction->own_keys = [&context](const analytics::Part& part) {
      return context.workspace.own_texts(source_named(context.work, part.path, false),
                                         part.key.value());
    };
  }
}

class RecipeJob final : public JobKind {
 public:
  Review review(const v1::Work& work, const std::string& client, const analytics::PartyNames& names,
                bool /*with_listing*/) const override {
    return review_recipe(work, client, names);
  }

  JobOutcome run(const JobContext& context) const override {
    auto owned = std::make_unique<JobParty>(context, PublicOutputs::stay);
    const JobParty& party = *owned;
    Session session(std::make_unique<Session::Impl>(std::move(owned)));
    BoundRecipe bound =
        bind_recipe(context.work, party_names(context.services.settings.current()->cluster));
    add_own_options(bound.recipe, context);
    const analytics::PartyResult result = analytics::run_recipe(
        session, bound.recipe, context.workspace.links().self(), bound.proposal.learns);

    JobOutcome outcome = outcome_of(party.record(), party.models());
    if (result.for_caller) *outcome.for_caller.mutable_report() = *result.for_caller;
    if (result.for_party) *outcome.for_party.mutable_report() = *result.for_party;
    // What a recipe opens on its way stays within it.
    outcome.for_party.clear_outputs();
    return outcome;
  }
};

}  // namespace

const JobKind& recipe_job() {
  static const RecipeJob kind;
  return kind;
}

}  // namespace mpc::daemon
