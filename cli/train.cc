#include <fmt/format.h>
#include <unistd.h>

#include "analytics/training.h"
#include "cli/commands.h"
#include "cli/json.h"
#include "cli/loss_plot.h"
#include "cli/progress_bar.h"
#include "cli/report.h"
#include "cli/terminal.h"
#include "cli/text.h"

namespace mpc::cli {
namespace {

analytics::TrainReport train_locally(analytics::TrainOptions options) {
  ProgressBar bar;
  bar.show("starting", 0);
  options.parties = name_parties(options.files);
  options.on_progress = [&](const analytics::Progress& progress) {
    bar.show(progress.activity, progress.fraction);
  };
  Session session = Session::local({.names = options.parties});
  return analytics::train(session, options);
}

std::string loss_name(const analytics::Schema& schema) {
  return schema.classes.empty() ? "Mean squared error" : "Cross-entropy";
}

std::string summary(const Terminal& terminal, const analytics::TrainReport& report) {
  const analytics::Schema& schema = report.schema;
  const auto score = [&](const std::string& indent, const analytics::Score& figures,
                         std::string_view remark) {
    const std::string loss = styled(terminal, Style::bold, fmt::format("{:.6g}", figures.loss));
    std::string text = entry(indent + loss_name(schema), {fmt::format("{}{}", loss, remark)});
    if (figures.accuracy) {
      text += entry(indent + "Accuracy", {fmt::format("{:.1f}%", 100 * *figures.accuracy)});
    }
    return text;
  };
  std::string text = entry("Rows", {format_count(report.rows)});
  text += entry("Features", {format_count(std::ssize(schema.features))});
  if (!schema.classes.empty()) {
    text += entry("Classes", {fmt::format("{}", fmt::join(schema.classes, ", "))});
  }
  text += score("", report.training, report.warnings.empty() ? "" : " (see warnings)");
  if (report.held_out) {
    text += entry("Held-out rows", {format_count(std::ssize(report.held_out_rows))});
    text += score("  ", *report.held_out, "");
  }
  return text;
}

}  // namespace

void run_train(const analytics::TrainOptions& options, bool json) {
  print_train(train_locally(options), {options.save, json, true});
}

void print_train(const analytics::TrainReport& report, const Printing& printing) {
  const auto& [saved, json, local] = printing;
  if (json) {
    write_result(train_json(report));
  } else {
    const Terminal terminal = detect_terminal(STDOUT_FILENO);
    const bool epochs = report.schema.kind == analytics::ModelKind::mlp;
    const std::string title = loss_name(report.schema) + (epochs ? " by epoch" : " by step");
    std::string text = plot_loss(terminal, report.loss_history, title) + '\n';
    text += summary(terminal, report);
    if (saved) text += entry("Saved in", {printable(*saved)});
    write_result(text +
                 account(terminal, report.cost, report.schema.parties, report.learned, local));
  }
  for (const std::string& warning : report.warnings) {
    write_note(fmt::format("tercet: warning: {}\n", printable(warning)));
  }
}

}  // namespace mpc::cli
