#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>

#include "mpc/graph/graph.h"
#include "mpc/runtime/parties.h"

namespace mpc::daemon {

/// Follows a session's passes over its batches, to tell their rows from rows that the client chose.
class BatchPasses {
 public:
  /// Takes the order of a new pass, if that run drew one from the parties' coin.
  void note(const Graph& graph, const RunReport& report);
  /// Whether a public feed, which fits its type, is the next batch of such an order, or a batch of
  /// the rows as they stand.
  bool is_batch(const Feed& feed);

 private:
  struct Pass {
    Ints order;
    std::size_t next = 0;
  };

  /// Until its first batch comes. A pass is then known by that input's name.
  std::optional<Pass> drawn_;
  std::map<std::string, Pass> passes_;
};

}  // namespace mpc::daemon
