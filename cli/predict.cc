#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "analytics/prediction.h"
#include "cli/commands.h"
#include "cli/json.h"
#include "cli/progress_bar.h"
#include "cli/report.h"
#include "cli/terminal.h"
#include "cli/text.h"

namespace mpc::cli {
namespace {

analytics::PredictReport predict_locally(analytics::PredictOptions options) {
  ProgressBar bar;
  bar.show("starting", 0);
  options.parties = name_parties(options.files);
  options.on_progress = [&](const analytics::Progress& progress) {
    bar.show(progress.activity, progress.fraction);
  };
  Session session = Session::local({.names = options.parties});
  return analytics::predict(session, options);
}

std::string aligned(const std::vector<std::vector<std::string>>& table) {
  std::vector<std::size_t> widths(table.front().size());
  for (const auto& cells : table) {
    for (std::size_t i = 0; i < cells.size(); ++i) widths[i] = std::max(widths[i], cells[i].size());
  }
  std::string text;
  for (const auto& cells : table) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      text += fmt::format("{:>{}}{}", cells[i], widths[i], i + 1 < cells.size() ? "  " : "\n");
    }
  }
  return text;
}

std::string meaning(const analytics::Schema& schema) {
  const std::string label = printable(schema.label.name);
  if (schema.classes.empty()) return fmt::format("the value of '{}'", label);
  if (schema.classes.size() > 2) return fmt::format("the likeliest class of '{}'", label);
  return fmt::format("the probability that '{}' is {}", label, schema.classes.back());
}

}  // namespace

void run_predict(const analytics::PredictOptions& options, bool json) {
  print_predict(predict_locally(options), {options.output, json, true});
}

void print_predict(const analytics::PredictReport& report, const Printing& printing) {
  const auto& [output, json, local] = printing;
  if (json) {
    write_result(predict_json(report));
    return;
  }
  std::string text = output || report.predictions.empty()
                         ? ""
                         : aligned(analytics::prediction_table(report)) + '\n';
  text += entry("Rows", {format_count(report.rows)});
  if (report.recipient)
    text +=
        entry("Revealed to", {printable(analytics::describe(*report.recipient, report.parties))});
  text += entry("Prediction", {meaning(report.schema)});
  if (output) text += entry("Written to", {printable(*output)});
  write_result(text + account(detect_terminal(STDOUT_FILENO), report.cost, report.parties,
                              report.learned, local));
}

}  // namespace mpc::cli
