#include "cli/remote.h"

#include <fmt/format.h>

#include <sstream>

#include "analytics/destinations.h"
#include "analytics/predict/prediction_table.h"
#include "cli/commands.h"
#include "cli/json_text.h"
#include "cli/progress_bar.h"
#include "cli/report.h"
#include "cli/text.h"
#include "mpc/io/arrays/safetensors.h"
#include "tables/results/opening.h"

namespace mpc::cli {
namespace {

using Views = std::vector<std::pair<std::optional<Party>, JobResults>>;

// A caller that is also an operator has two views, and predictions are in only one.
void print_report(const Views& views, const ResultOptions& options) {
  for (const auto& view : views) {
    const analytics::Report report =
        analytics::assemble(view.second.party_results, view.second.outputs);
    if (const auto* trained = std::get_if<analytics::TrainReport>(&report)) {
      if (options.output)
        throw InputError("--output is for predictions, and this job trained a model");
      print_train(*trained, {.json = options.json});
      return;
    }
    if (const auto* described = std::get_if<analytics::DescribeReport>(&report)) {
      if (options.output)
        throw InputError("--output is for predictions; save statistics with --json");
      print_describe(*described, {.json = options.json});
      return;
    }
    const auto& predicted = std::get<analytics::PredictReport>(report);
    if (predicted.predictions.empty() && &view != &views.back()) continue;
    if (options.output && predicted.predictions.empty()) {
      throw PolicyError("the predictions went to " +
                        analytics::describe(predicted.recipient.value_or(0), predicted.parties) +
                        ", whose operator gets them with tercet jobs fetch; leave out --output");
    }
    if (options.output) analytics::write_predictions(*options.output, predicted);
    print_predict(predicted, {options.output, options.json});
    return;
  }
}

Json array_json(const Array& array) {
  const Json flat = array.kind() == Kind::integer
                        ? Json(std::vector(array.integers().begin(), array.integers().end()))
                        : Json(array.values());
  if (array.shape().rank() == 0) return flat[0];
  if (array.size() == 0) return Json::array();
  Json nested = flat;
  for (std::int64_t axis = array.shape().rank() - 1; axis > 0; --axis) {
    Json rows = Json::array();
    for (auto row = nested.begin(); row != nested.end(); row += array.shape()[axis])
      rows.emplace_back(row, row + array.shape()[axis]);
    nested = std::move(rows);
  }
  return nested;
}

Json cell_json(const Series& column, std::int64_t row) {
  if (!column.present()[row]) return nullptr;
  if (!holds_numbers(column.type())) return column.texts()[row];
  if (column.type() == ColumnType::real) return column.numbers().reals()[row];
  const std::int64_t number = column.numbers().integers()[row];
  return column.type() == ColumnType::boolean ? Json(number != 0) : Json(number);
}

void print_table(const DataFrame& frame, const Cost& cost, const ResultOptions& options) {
  if (options.output) {
    analytics::require_output_destination(*options.output, analytics::OutputKind::table);
    const std::string text = to_csv(frame);
    AtomicFile file(*options.output);
    file.write(std::as_bytes(std::span(text)));
    file.commit();
  }
  if (!options.json) {
    write_result(options.output ? entry("Written to", {printable(*options.output)})
                                : (std::ostringstream() << frame).str());
    return;
  }
  Json json{{"columns", Json::array()}, {"rows", Json::array()}, {"cost", cost_json(cost)}};
  for (const Series& column : frame.columns()) {
    json["columns"].push_back(column.name());
    for (std::int64_t row = 0; row < frame.rows(); ++row)
      json["rows"][row].push_back(cell_json(column, row));
  }
  write_result(dump(json));
}

void print_outputs(const Views& views, const ResultOptions& options) {
  std::map<std::string, Array> outputs;
  for (const auto& [party, results] : views)
    outputs.insert(results.outputs.begin(), results.outputs.end());
  const Cost& cost = views.at(0).second.cost;
  if (const std::optional<DataFrame> frame = tables::lone_table_in(outputs)) {
    print_table(*frame, cost, options);
    return;
  }
  if (options.output) {
    for (const auto& [name, array] : outputs) require_safetensors_name(name);
    analytics::require_output_destination(*options.output, analytics::OutputKind::tensors);
    AtomicFile file(*options.output);
    write_safetensors(file, outputs);
  }
  Json json{{"outputs", Json::object()}, {"cost", cost_json(cost)}};
  std::string text = outputs.empty() ? "Nothing was revealed to you.\n" : "";
  for (const auto& [name, array] : outputs) {
    const Json values = json["outputs"][name] = array_json(array);
    const bool shown = array.size() <= 100 && !options.output;
    text += entry(
        printable(name),
        {shown ? values.dump()
               : to_string(array.shape()) + (options.output ? "" : "; use --json or --output")});
  }
  if (options.output) text += entry("Written to", {printable(*options.output)});
  write_result(options.json ? dump(json) : text);
}

}  // namespace

void follow(daemon::ClusterClient& daemons, const std::string& job, bool attached) {
  ProgressBar bar;
  daemons.follow(
      job, {.patient = !attached, .on_progress = [&](const std::string& note, double fraction) {
              bar.show(printable(note), fraction);
            }});
}

void print_results(daemon::ClusterClient& daemons, const std::string& job,
                   const ResultOptions& options) {
  if (options.output)
    analytics::require_output_destination(*options.output, analytics::OutputKind::either);
  const Views views = daemons.fetch(job);
  (views.at(0).second.party_results.empty() ? print_outputs : print_report)(views, options);
}

void print_submitted(const std::string& job, bool json) {
  write_result(json ? dump({{"job", job}}) : job + "\n");
  if (!json)
    write_note(fmt::format(
        "It runs as soon as all three operators have allowed it. To wait for it, run 'tercet jobs "
        "follow {}' with the same --config.\n",
        job));
}

void run_remotely(const std::string& config, const analytics::Recipe& recipe, bool detached,
                  const ResultOptions& options) {
  if (options.output) {
    if (detached) throw InputError("--output belongs to 'tercet jobs fetch', once the job is done");
    analytics::require_output_destination(*options.output, analytics::OutputKind::either);
  }
  daemon::ClusterClient daemons(config, warn);
  const std::string job = daemons.submit(recipe, !detached);
  if (detached) {
    print_submitted(job, options.json);
    return;
  }
  follow(daemons, job, true);
  write_note(fmt::format("Job {} is done.\n", job));
  print_results(daemons, job, options);
}

}  // namespace mpc::cli
