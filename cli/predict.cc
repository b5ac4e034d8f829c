#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "analytics/predict/prediction_table.h"
#include "cli/commands.h"
#include "cli/json.h"
#include "cli/local_parties.h"
#include "cli/report.h"
#include "cli/terminal.h"
#include "cli/text.h"

namespace mpc::cli {
namespace {

std::string meaning(const analytics::Schema& schema) {
  const std::string label = printable(schema.label.name);
  if (schema.classes.empty()) return fmt::format("the value of '{}'", label);
  if (schema.classes.size() > 2) return fmt::format("the likeliest class of '{}'", label);
  return fmt::format("the probability that '{}' is {}", label,
                     printable(analytics::class_name(schema, schema.classes.back())));
}

}  // namespace

void run_predict(const analytics::PredictOptions& options, bool json) {
  print_predict(on_local_parties(options, analytics::predict), {options.output, json, true});
}

void run_predict(const analytics::PredictOptions& options, const analytics::OnnxOptions& onnx,
                 bool json) {
  const auto recipe = [&](Session& session, const analytics::PredictOptions& named) {
    return analytics::predict_onnx(session, named, onnx);
  };
  print_predict(on_local_parties(options, recipe), {options.output, json, true});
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
  const auto gaps =
      std::ranges::count_if(report.predictions, [](double x) { return std::isnan(x); });
  if (gaps > 0) {
    text += entry("Left empty", {format_count(gaps) + ", unmatched or missing a value"});
  }
  if (report.recipient)
    text +=
        entry("Revealed to", {printable(analytics::describe(*report.recipient, report.parties))});
  text += entry("Prediction", {meaning(report.schema)});
  if (output) text += entry("Written to", {printable(*output)});
  write_result(text + account(detect_terminal(STDOUT_FILENO), report.cost, report.parties,
                              report.learned, local));
}

}  // namespace mpc::cli
