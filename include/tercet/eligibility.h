#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace mpc {

/// Which tasks a contributor takes, and how gladly. One that is unlisted, or has a weight of 0 or
/// less, is never assigned. The parties see all of it.
struct TaskEligibilityInfo {
  struct TaskWeight {
    std::string task_name;
    float weight = 0;

    friend bool operator==(const TaskWeight&, const TaskWeight&) = default;
  };

  std::int64_t version = 0;
  std::vector<TaskWeight> task_weights{};

  /// The bytes of the message of this name in federated-compute, and the reverse. Both throw
  /// InputError for a NaN weight or a repeated name.
  std::string serialize() const;
  static TaskEligibilityInfo parse(std::string_view bytes);

  friend bool operator==(const TaskEligibilityInfo&, const TaskEligibilityInfo&) = default;
};

/// Pairs names with weights, in their order. Throws InputError for lists of different lengths, a
/// NaN weight or a repeated name.
TaskEligibilityInfo create_task_eligibility_info(std::int64_t version,
                                                 const std::vector<std::string>& names,
                                                 const std::vector<float>& weights);

}  // namespace mpc
