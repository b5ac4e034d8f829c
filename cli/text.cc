#include "cli/text.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <string_view>

namespace mpc::cli {
std::string format_count(std::int64_t count) {
  std::string digits = std::to_string(count);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string format_bytes(std::int64_t bytes) {
  if (bytes < 1000) return fmt::format("{} B", bytes);
  auto amount = static_cast<double>(bytes);
  for (const char* unit : {"kB", "MB"}) {
    amount /= 1000;
    if (amount < 999.95) return fmt::format("{:.1f} {}", amount, unit);
  }
  return fmt::format("{:.1f} GB", amount / 1000);
}

std::string with_flags(std::string message) {
  for (const std::string_view name :
       {"batch_size", "by",     "by_position",  "categorical", "columns", "decimal", "dictionaries",
        "epochs",     "hidden", "holdout",      "key",         "l2",      "label",   "logits",
        "min_group",  "model",  "model_output", "model_owner", "output",  "rate",    "save",
        "separator",  "solver", "stats",        "task",        "to"}) {
    const std::string option = fmt::format("`{}`", name);
    std::string flag = fmt::format("--{}", name == "dictionaries" ? "dictionary" : name);
    std::ranges::replace(flag, '_', '-');
    for (std::size_t at = 0; (at = message.find(option, at)) != std::string::npos;)
      message.replace(at, option.size(), flag);
  }
  return message;
}

std::string time_text(std::int64_t seconds) {
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(seconds));
}

}  // namespace mpc::cli
