#include "daemon/consent/review.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <set>

#include "daemon/consent/script_review.h"
#include "daemon/datasets/datasets.h"
#include "daemon/jobs/digests.h"
#include "daemon/rounds/round_review.h"
#include "daemon/server/caller.h"
#include "daemon/server/health.h"
#include "mpc/graph/serialize.h"
#include "mpc/io/names.h"
#include "mpc/ops/builtin.h"
#include "mpc/session/remote/party_wire.h"

namespace mpc::daemon {
namespace {

constexpr int most_sources = 128;

std::string describe(const v1::Source& source, const analytics::PartyNames& names) {
  std::string origin = fmt::format("which job {} of '{}' saved", source.version(), source.author());
  if (source.kind() == v1::Source::MODEL)
    return fmt::format("the model '{}', {}", source.name(), origin);
  origin = source.kind() == v1::Source::FILE
               ? "a file at " + analytics::describe(static_cast<int>(source.party()), names)
               : fmt::format("shares from '{}', for whom {} acts", source.author(),
                             analytics::describe(static_cast<int>(source.party()), names));
  return fmt::format("the dataset '{}' [{}], version {}, {}", source.name(),
                     fmt::join(source.shape(), " x "), source.version(), origin);
}

// A file is vouched for by the party that it names, so the name must say which.
void check_sources(const v1::Work& work, const analytics::PartyNames& names) {
  if (work.sources_size() > most_sources) {
    throw LimitError(fmt::format("a job reads at most {} datasets and models", most_sources));
  }
  std::set<std::string> seen;
  for (const v1::Source& source : work.sources()) {
    const bool named_well = source.party() < names.size() &&
                            v1::Source::Kind_IsValid(source.kind()) &&
                            (source.kind() != v1::Source::FILE ||
                             source.name().starts_with(names.at(source.party()) + ":"));
    // A session may have met two versions of one.
    if (named_well && (seen.insert(source.name()).second || work.has_session())) continue;
    throw InputError(fmt::format("the job's record of '{}' is malformed", source.name()));
  }
}

Review review_recipe(const v1::Work& work, const std::string& client,
                     const analytics::PartyNames& names) {
  const auto [recipe, proposal] = bind_recipe(work, names);
  Review review{.title = proposal.action,
                .memory = proposal.memory,
                .rows = std::numeric_limits<std::int64_t>::max()};
  review.rule.set_recipe(work.recipe());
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
    *review.rule.add_sources() = source;
  }
  if (proposal.by_position) {
    review.unfit_for_rule =
        "a standing rule cannot pair the rows of several datasets by position, since one late or "
        "reordered file would mix people up; submit the job with --key and make the rule from "
        "that, or approve each job without --standing";
  }
  if (const auto* predict = std::get_if<analytics::PredictOptions>(&recipe)) {
    *review.rule.add_sources() = source_named(work, predict->model, true);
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

}  // namespace

Review review(const v1::Work& work, const std::string& client, const analytics::PartyNames& names,
              bool with_listing) {
  check_sources(work, names);
  if (work.has_store()) return {.title = fmt::format("stores '{}' as shares", work.store().name())};
  if (work.has_remove()) return {.title = fmt::format("removes '{}'", work.remove().name())};
  if (work.kind_case() == v1::Work::KIND_NOT_SET) throw InputError("the job has nothing to do");
  const auto review_programs = work.has_round() ? review_round : review_script;
  Review result = work.has_recipe() ? review_recipe(work, client, names)
                                    : review_programs(work, client, names, with_listing);
  std::vector<std::string> reads;
  for (const v1::Source& source : work.sources())
    reads.push_back("Reads " + describe(source, names));
  result.lines.insert(result.lines.begin(), reads.begin(), reads.end());
  return result;
}

analytics::PartyNames party_names(const Cluster& cluster) {
  return {cluster[0].name, cluster[1].name, cluster[2].name};
}

std::string parties_and(const std::string& client) {
  return fmt::format("all three parties and the client '{}'", client);
}

void require_current(const v1::Work& work, const Store& store, const PartyConfig& config) {
  for (const v1::Source& source : work.sources()) {
    if (source.kind() == v1::Source::FILE &&
        std::cmp_not_equal(source.party(), config.self.number()))
      continue;
    const std::optional<Catalog::Entry> held = store.catalog.find(source.name());
    if (held && digest_of("", held->source) == digest_of("", source)) continue;
    const std::string loss = store.catalog.has_ended(source) ? "" : loss_of(store, config);
    throw InputError(
        fmt::format("{} does not have version {} of '{}'{}", config.cluster.describe(config.self),
                    source.version(), source.name(),
                    loss.empty() ? ": it has been replaced or removed; submit the job again"
                                 : loss + "; store it again"));
  }
}

const v1::Source& source_named(const v1::Work& work, const std::string& name, bool model) {
  const auto found = std::ranges::find(work.sources(), name, &v1::Source::name);
  if (found != work.sources().end() && (found->kind() == v1::Source::MODEL) == model) return *found;
  throw InputError(fmt::format("there is no {} '{}'; see tercet datasets list",
                               model ? "model" : "dataset", name));
}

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

std::shared_ptr<const Graph> parse_client_graph(const std::string& bytes) {
  return parse_graph(bytes, builtin_ops(), daemon_graph_limits);
}

}  // namespace mpc::daemon
