#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "analytics/linear_regression.h"
#include "cli/commands.h"
#include "cli/json.h"
#include "cli/loss_plot.h"
#include "cli/progress_bar.h"
#include "cli/terminal.h"
#include "cli/text.h"

namespace mpc::cli {
namespace {

using PartyNames = std::array<std::string, 3>;

// Each party is named after its first file.
PartyNames name_parties(const std::vector<std::string>& files) {
  PartyNames names;
  for (std::size_t i = 0; i < std::min(files.size(), names.size()); ++i) {
    names.at(i) = printable(std::filesystem::path(files[i]).stem().string());
  }
  return names;
}

analytics::TrainReport train(const TrainArguments& arguments, const PartyNames& names) {
  ProgressBar bar;
  bar.show("starting", 0);
  Session session = Session::local({.names = names});
  return analytics::train_linear(session, {.files = arguments.files,
                                           .label = arguments.label,
                                           .on_progress = [&](const analytics::Progress& progress) {
                                             bar.show(progress.activity, progress.fraction);
                                           }});
}

// A heading with its values under each other beside it.
std::string entry(std::string_view heading, const std::vector<std::string>& values) {
  constexpr int indent = 22;
  if (values.empty()) return entry(heading, {"nothing more"});
  return fmt::format("{:{}} {}\n", heading, indent - 1,
                     fmt::join(values, "\n" + std::string(indent, ' ')));
}

std::string summary(const Terminal& terminal, const analytics::TrainReport& report) {
  const std::string loss = styled(terminal, Style::bold, fmt::format("{:.6g}", report.loss));
  return entry("Rows", {format_count(report.rows)}) +
         entry("Features", {format_count(std::ssize(report.features))}) +
         entry("Mean squared error", {report.warnings.empty() ? loss : loss + " (see warnings)"}) +
         entry("Time", {fmt::format("{:.2f} s", report.cost.seconds)}) +
         entry("Sent", {fmt::format("{} in {} rounds", format_bytes(report.cost.bytes),
                                    format_count(report.cost.rounds))});
}

std::string who_learned_what(const Terminal& terminal, const analytics::Disclosures& learned,
                             const PartyNames& names) {
  std::string text = styled(terminal, Style::bold, "Who learned what") + '\n';
  text += entry("  everyone", learned.everyone);
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string name = names.at(i).empty() ? "" : fmt::format(" ({})", names.at(i));
    text += entry(fmt::format("  party {}{}", i, name), learned.parties.at(i));
  }
  std::vector<std::string> caller{"all of the above"};
  caller.insert(caller.end(), learned.caller.begin(), learned.caller.end());
  return text + entry("  you", caller);
}

}  // namespace

void run_train(const TrainArguments& arguments) {
  const PartyNames names = name_parties(arguments.files);
  const analytics::TrainReport report = train(arguments, names);
  if (arguments.json) {
    write_result(train_json(report, names));
  } else {
    const Terminal terminal = detect_terminal(STDOUT_FILENO);
    write_result(fmt::format("{}\n{}\n{}", plot_loss(terminal, report.loss_history),
                             summary(terminal, report),
                             who_learned_what(terminal, report.learned, names)));
  }
  for (const std::string& warning : report.warnings) {
    write_note(fmt::format("tercet: warning: {}\n", printable(warning)));
  }
}

}  // namespace mpc::cli
