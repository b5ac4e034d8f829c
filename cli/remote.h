#pragma once

#include <optional>
#include <string>

#include "analytics/recipes/recipe.h"
#include "daemon/cluster_client.h"

// Running jobs on daemons, and printing what comes of them.
namespace mpc::cli {

struct ResultOptions {
  /// A CSV file for predictions or a table, or a safetensors file for any other outputs.
  std::optional<std::string> output{};
  bool json = false;
};

/// Waits with a progress bar. An attached job's client gives up when a daemon is lost.
void follow(daemon::ClusterClient& daemons, const std::string& job, bool attached);
void print_results(daemon::ClusterClient& daemons, const std::string& job,
                   const ResultOptions& options);
void print_submitted(const std::string& job, bool json);

/// Submits it, and unless `detached` waits and prints its report.
void run_remotely(const std::string& config, const analytics::Recipe& recipe, bool detached,
                  const ResultOptions& options);

}  // namespace mpc::cli
