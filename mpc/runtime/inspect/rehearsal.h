#pragma once

#include <cstdint>
#include <vector>

#include "mpc/runtime/planner/plan.h"

namespace mpc {

/// What a step takes. A local step takes nothing.
struct Rehearsal {
  /// Sent by all three parties.
  std::int64_t bytes = 0;
  /// For each of its rounds, the scratch and the outgoing frames that a party holds as it waits.
  std::vector<std::int64_t> held{};

  std::int64_t rounds() const { return std::ssize(held); }
};

/// Runs one chunk of each size that the step has, on zeros and with no peers, and scales up what it
/// measures. So no protocol states its cost a second time.
Rehearsal rehearse(const Plan& plan, const Step& step);

}  // namespace mpc
