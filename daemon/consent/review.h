#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analytics/recipes/recipe.h"
#include "daemon/store/store.h"
#include "mpc/graph/graph.h"

namespace mpc::daemon {

/// The most that a job's outputs may take at one party.
inline constexpr std::int64_t most_result_bytes = std::int64_t{256} << 20;

/// What a party makes of some work, from the request alone.
struct Review {
  std::string title;
  /// For an operator: what it reads, does, stores, and reveals to whom.
  std::vector<std::string> lines{};
  /// If asked for: every op of every program, and every public number.
  std::vector<std::string> listing{};
  /// Of a recipe or a round: what it reveals, gathered to be the last of `lines`.
  std::vector<std::string> openings{};
  /// The models that it saves.
  std::vector<std::string> stores{};
  /// An estimate of the bytes that it needs.
  std::int64_t memory = 0;
  /// For a recipe: the work as a standing rule sees it, and the fewest rows of any dataset or
  /// group.
  std::optional<v1::Work> rule{};
  std::int64_t rows = 0;
  /// For a recipe: why no standing rule may admit it, and what to do; or else empty.
  std::string unfit_for_rule{};
  /// For a round: its computation's name, and the privacy that it spends.
  std::string task{};
  double rho = 0;
};

/// Checks and plans the work. Throws an Error for any that could not run.
Review review(const v1::Work& work, const std::string& client, const analytics::PartyNames& names,
              bool with_listing = false);

analytics::PartyNames party_names(const Cluster& cluster);

/// Everyone who takes part in a client's work, in words.
std::string parties_and(const std::string& client);

/// Throws InputError unless the work's sources that this party holds are the ones in its catalog.
void require_current(const v1::Work& work, const Store& store, const PartyConfig& config);

/// Throws InputError if the work has no such source.
const v1::Source& source_named(const v1::Work& work, const std::string& name, bool model);

/// A client's graph, within the daemon's limits.
std::shared_ptr<const Graph> parse_client_graph(const std::string& bytes);

}  // namespace mpc::daemon
