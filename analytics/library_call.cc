#include "analytics/library_call.h"

#include <algorithm>

namespace mpc::analytics {

void require_recipient(const Session& session, const std::vector<Party>& to) {
  if (session.party() && to.empty())
    throw InputError("under join, say who learns the result, such as {.to = {0}}");
}

std::string with_option_names(std::string message) {
  for (const std::string flag :
       {"batch-size", "by", "categorical", "columns", "epochs", "hidden", "holdout", "l2", "label",
        "min-group", "model", "rate", "save", "stats", "task"}) {
    std::string option = flag;
    std::ranges::replace(option, '-', '_');
    for (std::size_t at = 0; (at = message.find("--" + flag, at)) != std::string::npos;)
      message.replace(at, flag.size() + 2, option);
  }
  return message;
}

}  // namespace mpc::analytics
