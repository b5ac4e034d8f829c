#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "analytics/models/estimator.h"
#include "analytics/train/training.h"
#include "cli/commands.h"
#include "cli/json.h"
#include "cli/local_parties.h"
#include "cli/loss_plot.h"
#include "cli/report.h"
#include "cli/terminal.h"
#include "cli/text.h"

namespace mpc::cli {
namespace {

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
  if (report.matched_rows) text += entry("  Matched by key", {format_count(*report.matched_rows)});
  if (report.dropped_rows > 0) {
    text += entry("  Dropped", {format_count(report.dropped_rows) + ", for a missing value"});
  }
  text += entry("Features", {format_count(std::ssize(schema.features))});
  for (const analytics::Column& feature : schema.features) {
    if (feature.categories.empty()) continue;
    text += entry("  " + printable(feature.name),
                  {printable(fmt::format("{} categories, each against '{}'",
                                         feature.categories.size(), feature.categories.front()))});
  }
  if (!schema.classes.empty()) {
    std::vector<std::string> names;
    names.reserve(schema.classes.size());
    for (const std::int64_t value : schema.classes) names.push_back(class_name(schema, value));
    text += entry("Classes", {printable(fmt::format("{}", fmt::join(names, ", ")))});
  }
  if (report.loss_history.empty()) return text;
  text += score("", report.training, report.warnings.empty() ? "" : " (see warnings)");
  if (report.r_squared) text += entry("R squared", {fmt::format("{:.6f}", *report.r_squared)});
  if (report.held_out) {
    text += entry("Held-out rows", {format_count(std::ssize(report.held_out_rows))});
    text += score("  ", *report.held_out, "");
  }
  return text;
}

std::string coefficient_text(const analytics::OpenModel& model, std::size_t input) {
  constexpr std::int64_t most = 6;
  const std::optional<double> value = coefficient_of(model, input);
  if (!value) return "not determined";
  const std::int64_t digits = right_digits_of(model, input).value_or(most);
  if (digits >= most) return fmt::format("{:.6g}", *value);
  if (digits == 0)
    return fmt::format("0, to within {:.0e}",
                       2 * (std::abs(*value) + model.rounding_errors[input]));
  return fmt::format("{:.{}e}, to {} digit{}", *value, digits - 1, digits, digits == 1 ? "" : "s");
}

std::string coefficient_table(const analytics::Schema& schema, const analytics::OpenModel& model) {
  if (model.layers.size() > 1) return "The network's weights are printed only with --json.\n\n";
  std::vector<std::string> names = input_names(schema);
  names.emplace_back("(intercept)");
  std::vector<std::vector<std::string>> table{{"Column", "coefficient"}};
  if (!schema.classes.empty()) {
    table[0][1] = fmt::format("log odds of '{}'", class_name(schema, schema.classes.back()));
  }
  if (!model.standard_errors.empty()) table[0].emplace_back("standard error");
  for (std::size_t j = 0; j < names.size(); ++j) {
    table.push_back({names[j], coefficient_text(model, j)});
    if (model.standard_errors.empty()) continue;
    const std::optional<double> error = model.standard_errors[j];
    table.back().push_back(error ? fmt::format("{:.4g}", *error) : "not determined");
  }
  return aligned(table) + '\n';
}

}  // namespace

void run_train(const analytics::TrainOptions& options, bool json) {
  print_train(on_local_parties(options, analytics::train), {options.save, json, true});
}

void print_train(const analytics::TrainReport& report, const Printing& printing) {
  const auto& [saved, json, local] = printing;
  if (json) {
    write_result(train_json(report));
  } else {
    const Terminal terminal = detect_terminal(STDOUT_FILENO);
    const bool epochs = estimator_of(report.schema.kind).traits.in_epochs;
    const std::string title = loss_name(report.schema) + (epochs ? " by epoch" : " by step");
    const bool plots = !report.direct && !report.loss_history.empty();
    std::string text = plots ? plot_loss(terminal, report.loss_history, title) + '\n' : "";
    if (report.model) text += coefficient_table(report.schema, *report.model);
    text += summary(terminal, report);
    if (saved) text += entry("Saved in", {printable(*saved)});
    write_result(text +
                 account(terminal, report.cost, report.schema.parties, report.learned, local));
  }
  for (const std::string& warning : report.warnings) warn(warning);
}

}  // namespace mpc::cli
