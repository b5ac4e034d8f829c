#include "federated/contributor/assignment.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace mpc::federated {

std::vector<std::size_t> assign_tasks(const std::vector<std::string>& open,
                                      const CheckInOptions& options, RandomStream& random) {
  std::vector<std::size_t> eligible;
  std::vector<double> running_totals;
  double total = 0;
  for (std::size_t i = 0; i < open.size(); ++i) {
    float weight = 1;
    if (options.eligibility) {
      const auto& weights = options.eligibility->task_weights;
      const auto found =
          std::ranges::find(weights, open[i], &TaskEligibilityInfo::TaskWeight::task_name);
      weight = found == weights.end() ? 0 : found->weight;
    }
    if (weight <= 0) continue;
    eligible.push_back(i);
    running_totals.push_back(total += std::min(weight, std::numeric_limits<float>::max()));
  }
  if (options.all || eligible.empty()) return eligible;
  const double point = std::ldexp(static_cast<double>(random.words<u64>(1)[0] >> 11), -53) * total;
  running_totals.pop_back();
  return {eligible[std::ranges::upper_bound(running_totals, point) - running_totals.begin()]};
}

}  // namespace mpc::federated
