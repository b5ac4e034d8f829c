#include "cli/report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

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

std::string aligned(std::vector<std::vector<std::string>> table) {
  std::vector<std::size_t> widths(table.front().size());
  for (auto& cells : table) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      cells[i] = printable(cells[i]);
      widths[i] = std::max(widths[i], cells[i].size());
    }
  }
  std::string text;
  for (const auto& cells : table) {
    text += fmt::format("{:<{}}", cells[0], widths[0]);
    for (std::size_t i = 1; i < cells.size(); ++i)
      text += fmt::format("  {:>{}}", cells[i], widths[i]);
    text += '\n';
  }
  return text;
}

void warn(const std::string& warning) {
  write_note(fmt::format("tercet: warning: {}\n", printable(with_flags(warning))));
}

std::string account(const Terminal& terminal, const Cost& cost, const analytics::PartyNames& names,
                    const Disclosures& learned, bool acts_for_all) {
  std::string text = entry("Time", {fmt::format("{:.2f} s", cost.seconds)});
  text += entry("Sent", {fmt::format("{} in {} round{}", format_bytes(cost.bytes),
                                     format_count(cost.rounds), cost.rounds == 1 ? "" : "s")});
  text += '\n' + styled(terminal, Style::bold, "Who learned what") + '\n';
  // A phrase may hold a column's name.
  const auto facts = [](const std::string& whom, std::vector<std::string> phrases) {
    std::ranges::transform(phrases, phrases.begin(), printable);
    return entry("  " + printable(whom), phrases);
  };
  text += facts("everyone", learned.everyone);
  for (const Party party : all_parties) {
    text += facts(analytics::describe(party, names),
                  learned.parties.at(static_cast<std::size_t>(party.number())));
  }
  std::vector<std::string> caller{acts_for_all ? "all of the above" : "what everyone learned"};
  caller.insert(caller.end(), learned.caller.begin(), learned.caller.end());
  return text + facts(acts_for_all ? "you" : "the client", caller);
}

}  // namespace mpc::cli
