#include "mpc/planner/plan_cache.h"

#include <algorithm>

#include "mpc/planner/planner.h"

namespace mpc {

std::shared_ptr<const Plan> PlanCache::plan_for(const Graph& graph, Strategy strategy) {
  const Key key{graph.digest(), strategy};
  const auto found =
      std::ranges::find_if(newest_first_, [&](const auto& entry) { return entry.first == key; });
  if (found != newest_first_.end()) {
    newest_first_.splice(newest_first_.begin(), newest_first_, found);
  } else {
    newest_first_.emplace_front(key,
                                std::make_shared<const Plan>(make_plan(graph, *suite_, strategy)));
    if (newest_first_.size() > capacity) newest_first_.pop_back();
  }
  return newest_first_.front().second;
}

}  // namespace mpc
