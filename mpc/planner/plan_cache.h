#pragma once

#include <list>
#include <memory>
#include <utility>

#include "mpc/graph/graph.h"
#include "mpc/planner/plan.h"
#include "mpc/protocols/suite.h"

namespace mpc {

/// The plans of the programs that ran most recently, by program digest.
class PlanCache {
 public:
  static constexpr std::size_t capacity = 64;

  explicit PlanCache(const ProtocolSuite& suite) : suite_(&suite) {}

  std::shared_ptr<const Plan> plan_for(const Graph& graph, Strategy strategy);

 private:
  using Key = std::pair<Digest, Strategy>;

  const ProtocolSuite* suite_;
  std::list<std::pair<Key, std::shared_ptr<const Plan>>> newest_first_;
};

}  // namespace mpc
