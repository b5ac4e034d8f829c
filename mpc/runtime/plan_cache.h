#pragma once

#include <list>
#include <memory>
#include <utility>

#include "mpc/graph/graph.h"
#include "mpc/runtime/plan.h"

namespace mpc {

/// The plans of the programs that ran most recently, by program digest.
class PlanCache {
 public:
  static constexpr std::size_t capacity = 64;

  std::shared_ptr<const Plan> plan_for(const Graph& graph);

 private:
  std::list<std::pair<Digest, std::shared_ptr<const Plan>>> newest_first_;
};

}  // namespace mpc
