#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "mpc/planner/plan.h"

namespace mpc {

/// What a step takes. A local step takes nothing.
struct StepCost {
  /// Sent by all three parties.
  std::int64_t bytes = 0;
  /// For each of its rounds, the scratch and the outgoing frames that a party holds as it waits.
  std::vector<std::int64_t> held{};
  /// About the most that a party sends in one pass of the scheduler.
  std::int64_t burst = 0;

  std::int64_t rounds() const { return std::ssize(held); }
};

/// Runs one chunk of each size that the step has, on zeros and with no peers, and scales up what it
/// measures. So no protocol states its cost a second time, but for a `Movement`.
class CostEstimator {
 public:
  /// Throws LimitError once it would have run more than `most_elements`.
  CostEstimator(const Plan& plan, std::size_t most_elements)
      : plan_(&plan), most_elements_(most_elements) {}

  StepCost estimate(const Step& step, std::size_t in_flight);
  /// For `Step::element_bytes`.
  std::size_t element_bytes(const Step& step);

 private:
  StepCost in_chunks(const Step& step, std::size_t in_flight);
  void spend(std::size_t elements);
  StepCost chunk(const Step& step, std::size_t count, Party self);

  const Plan* plan_;
  std::size_t most_elements_;
  std::size_t elements_ = 0;
  // Long programs repeat a few kinds of step.
  std::map<std::string, StepCost> known_;
};

}  // namespace mpc
