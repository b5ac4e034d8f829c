#include "daemon/consent/review.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "daemon/jobs/digests.h"
#include "daemon/jobs/job_kind.h"
#include "daemon/server/health.h"
#include "mpc/graph/serialize.h"
#include "mpc/ops/builtin.h"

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
    if (named_well && (seen.insert(source.name()).second || kind_of(work).spans_versions()))
      continue;
    throw InputError(fmt::format("the job's record of '{}' is malformed", source.name()));
  }
}

}  // namespace

Review review(const v1::Work& work, const std::string& client, const analytics::PartyNames& names,
              bool with_listing) {
  check_sources(work, names);
  Review result = kind_of(work).review(work, client, names, with_listing);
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

std::shared_ptr<const Graph> parse_client_graph(const std::string& bytes) {
  return parse_graph(bytes, builtin_ops(), daemon_graph_limits);
}

}  // namespace mpc::daemon
