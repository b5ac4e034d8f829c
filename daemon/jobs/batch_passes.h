#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "mpc/engine/parties.h"
#include "mpc/graph/graph.h"

namespace mpc::daemon {

/// Follows a session's passes over its batches, to tell their rows from rows that the client chose.
class BatchPasses {
 public:
  /// Takes the order of a new pass, if that run drew one from the parties' coin, and notes which
  /// batches it has used.
  void note(const Graph& graph, const RunReport& report);
  /// Whether a public feed, which fits its type, is the next batch of such an order, or of the rows
  /// as they stand. A pass cannot skip to a batch: the one before must have been used.
  bool is_batch(const Feed& feed);

 private:
  struct Pass {
    /// Empty for the rows as they stand.
    Ints order;
    std::int64_t rows = 0;
    std::int64_t next = 0;
    /// The input that holds its latest batch, until a run has read that.
    std::string unused{};

    bool advances_by(const std::string& input, std::span<const std::int64_t> batch);
  };

  /// Until its first batch comes. A pass is then known by that input's name.
  Pass drawn_;
  std::map<std::string, Pass> passes_;
};

}  // namespace mpc::daemon
