#pragma once

#include <cstdint>
#include <vector>

#include "mpc/graph/limits.h"
#include "mpc/planner/cost_estimator.h"
#include "mpc/planner/plan.h"

namespace mpc {

/// When the executor runs each step of a plan, and what that takes. The handshake is not in it.
struct Schedule {
  struct Entry {
    StepCost cost;
    /// How many rounds have passed when the step starts.
    std::int64_t start = 0;

    std::int64_t end() const { return start + cost.rounds(); }
  };
  struct Traffic {
    std::int64_t rounds = 0;
    std::int64_t bytes = 0;
  };

  /// By slot.
  std::vector<Entry> steps{};
  Traffic whole{};
  /// Without the openings, which a run skips if its verdict is not 0.
  Traffic until_verdict{};
};

/// Throws LimitError if that takes too long, or if the costs are too large to count.
Schedule schedule_of(const Plan& plan, const GraphLimits& limits, std::size_t in_flight);

/// The bytes that a party needs for a value.
std::int64_t memory_for(const Storage& storage);

/// The most bytes that a party holds at once, beyond the shares of inputs and states.
std::int64_t peak_memory(const Plan& plan, const Schedule& schedule);

/// The bytes that gRPC and TLS hold for a party's links at their busiest.
std::int64_t link_memory(const Schedule& schedule);

}  // namespace mpc
