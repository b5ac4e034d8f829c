#include "cli/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "cli/text.h"

namespace mpc::cli {

analytics::PartyNames name_parties(const std::vector<std::string>& files) {
  analytics::PartyNames names;
  for (std::size_t i = 0; i < std::min(files.size(), names.size()); ++i) {
    names.at(i) = printable(std::filesystem::path(files[i]).stem().string());
  }
  return names;
}

std::string entry(std::string_view heading, const std::vector<std::string>& values) {
  constexpr int indent = 22;
  if (values.empty()) return entry(heading, {"nothing more"});
  return fmt::format("{:{}} {}\n", heading, indent - 1,
                     fmt::join(values, "\n" + std::string(indent, ' ')));
}

std::string account(const Terminal& terminal, const Cost& cost, const analytics::PartyNames& names,
                    const analytics::Disclosures& learned, bool acts_for_all) {
  std::string text = entry("Time", {fmt::format("{:.2f} s", cost.seconds)});
  text +=
      entry("Sent",
            {fmt::format("{} in {} rounds", format_bytes(cost.bytes), format_count(cost.rounds))});
  text += '\n' + styled(terminal, Style::bold, "Who learned what") + '\n';
  text += entry("  everyone", learned.everyone);
  for (const Party party : all_parties) {
    text += entry("  " + printable(analytics::describe(party, names)),
                  learned.parties.at(static_cast<std::size_t>(party.number())));
  }
  std::vector<std::string> caller{acts_for_all ? "all of the above" : "what everyone learned"};
  caller.insert(caller.end(), learned.caller.begin(), learned.caller.end());
  return text + entry(acts_for_all ? "  you" : "  the client", caller);
}

}  // namespace mpc::cli
