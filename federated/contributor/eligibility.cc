#include "tercet/eligibility.h"

#include <fmt/format.h>

#include <cmath>
#include <set>
#include <utility>

#include "tercet/error.h"
#include "tercet/v1/eligibility.pb.h"

namespace mpc {
namespace {

void require_valid(const TaskEligibilityInfo& info) {
  std::set<std::string_view> seen;
  for (const auto& [name, weight] : info.task_weights) {
    if (std::isnan(weight))
      throw InputError(fmt::format("the weight of the task '{}' is NaN; give 0 to decline it",
                                   name.substr(0, 200)));
    if (!seen.insert(name).second)
      throw InputError(
          fmt::format("the task '{}' has two weights; list it once", name.substr(0, 200)));
  }
}

}  // namespace

std::string TaskEligibilityInfo::serialize() const {
  require_valid(*this);
  tercet::v1::TaskEligibilityInfo message;
  message.set_version(version);
  for (const auto& [name, weight] : task_weights) {
    tercet::v1::TaskEligibilityInfo::TaskWeight& entry = *message.add_task_weights();
    entry.set_task_name(name);
    entry.set_weight(weight);
  }
  return message.SerializeAsString();
}

TaskEligibilityInfo TaskEligibilityInfo::parse(std::string_view bytes) {
  tercet::v1::TaskEligibilityInfo message;
  if (!std::in_range<int>(bytes.size()) ||
      !message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
    throw InputError("these bytes are not a TaskEligibilityInfo");
  TaskEligibilityInfo info{.version = message.version()};
  for (const auto& entry : message.task_weights())
    info.task_weights.push_back({entry.task_name(), entry.weight()});
  require_valid(info);
  return info;
}

TaskEligibilityInfo create_task_eligibility_info(std::int64_t version,
                                                 const std::vector<std::string>& names,
                                                 const std::vector<float>& weights) {
  if (names.size() != weights.size()) {
    throw InputError(
        fmt::format("there are {} task names and {} weights; give one weight for each name",
                    names.size(), weights.size()));
  }
  TaskEligibilityInfo info{.version = version};
  for (std::size_t i = 0; i < names.size(); ++i)
    info.task_weights.push_back({names[i], weights[i]});
  require_valid(info);
  return info;
}

}  // namespace mpc
