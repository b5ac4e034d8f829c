#pragma once

#include <functional>
#include <string>

#include "daemon/store/round_table.h"
#include "federated/round.h"
#include "mpc/network/transport.h"

namespace mpc::daemon {

struct Collection {
  std::string job;
  /// It closes at this many valid contributions, or this many of any kind, or at the deadline.
  std::int64_t target = 0;
  std::int64_t most = 0;
  /// Called at each step. It throws if the job is to stop.
  std::function<void()> on_step;
};

/// In step with the other two parties, adds to `round` one upload of each contributor that all
/// three hold, and returns once the round is closed and none is left. It holds a page of uploads at
/// a time, and after a crash starts again from the store.
void collect(Transport& links, RoundTable& table, federated::Round& round,
             const Collection& collection);

}  // namespace mpc::daemon
