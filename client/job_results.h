#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "client/daemon_client.h"
#include "tercet/array.h"
#include "tercet/cost.h"

// A client's side of a job: submitting it, waiting for it, and opening its results.
namespace mpc {

struct SourceList {
  std::map<std::string, tercet::v1::Source> sources;
  /// Why some may be missing, to end an error with.
  std::string losses;
};

/// Every dataset and model that a daemon lists, by name.
SourceList list_sources(DaemonClient& daemons);

/// Adds the current versions of the sources `names` to `work`. Throws InputError if one is unknown.
void bind_sources(DaemonClient& daemons, const std::vector<std::string>& names,
                  tercet::v1::Work& work);
/// The datasets and models that a script or a round reads.
std::vector<std::string> sources_of(const tercet::v1::Work& work);

/// Hands each party its form of one job, and returns the job's id. If one refuses, the others are
/// told to drop it.
std::string submit_job(DaemonClient& daemons,
                       const std::function<tercet::v1::Question::Submit(Party)>& form);

struct FollowOptions {
  /// Whether to go on waiting while a daemon cannot be reached.
  bool patient = false;
  std::function<void(const std::string& note, double fraction)> on_progress{};
};

/// Returns once the job is done at each party that `ask` answers for, and throws its error if it
/// fails.
void follow_job(
    const std::function<std::vector<tercet::v1::Answer>(const tercet::v1::Question&)>& ask,
    const std::string& id, const FollowOptions& options = {});

/// A finished job, as one reader sees it.
struct JobResults {
  /// Of a recipe: the part of each party that gave one.
  std::vector<tercet::v1::RecipeResult> party_results;
  std::map<std::string, Array> outputs;
  Cost cost;
  /// The outputs that are bits, which an Array holds as integers.
  std::set<std::string> bits{};
};

/// Puts together a caller's three results, or one party's.
JobResults open_results(const std::vector<tercet::v1::Result>& results);

}  // namespace mpc
