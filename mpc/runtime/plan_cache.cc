#include "mpc/runtime/plan_cache.h"

#include <algorithm>

#include "mpc/runtime/planner.h"

namespace mpc {

std::shared_ptr<const Plan> PlanCache::plan_for(const Graph& graph) {
  const auto found = std::ranges::find_if(
      newest_first_, [&](const auto& entry) { return entry.first == graph.digest(); });
  if (found != newest_first_.end()) {
    newest_first_.splice(newest_first_.begin(), newest_first_, found);
  } else {
    newest_first_.emplace_front(graph.digest(), std::make_shared<const Plan>(make_plan(graph)));
    if (newest_first_.size() > capacity) newest_first_.pop_back();
  }
  return newest_first_.front().second;
}

}  // namespace mpc
