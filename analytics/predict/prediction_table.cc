#include "analytics/predict/prediction_table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <span>

#include "analytics/destinations.h"
#include "mpc/io/atomic_file.h"
#include "mpc/io/csv/text_cell.h"

namespace mpc::analytics {
namespace {

template <class Quote>
std::vector<std::vector<std::string>> cells_of(const PredictReport& report, const Quote& quote) {
  const Schema& schema = report.schema;
  const bool keyed = !report.keys.empty();
  const bool many = schema.classes.size() > 2;
  std::vector<std::vector<std::string>> table{{"row"}};
  if (keyed) table[0].push_back(quote(report.key.value_or("key")));
  std::ranges::transform(prediction_names(schema), std::back_inserter(table[0]), quote);
  // Six decimals are all that a probability has. A quantity may have a large offset.
  const auto probability = [](double value) { return fmt::format("{:.6f}", value); };
  for (std::size_t row = 0; row < report.predictions.size(); ++row) {
    std::vector<std::string> cells{std::to_string(row + 1)};
    if (keyed) cells.push_back(quote(report.keys.at(row)));
    const double prediction = report.predictions[row];
    if (std::isnan(prediction)) {
      cells.resize(table[0].size());
    } else if (many) {
      cells.push_back(quote(class_name(schema, std::llround(prediction))));
      std::ranges::transform(report.probabilities[row], std::back_inserter(cells), probability);
    } else {
      cells.push_back(schema.classes.empty() ? fmt::format("{:.10g}", prediction)
                                             : probability(prediction));
    }
    table.push_back(std::move(cells));
  }
  return table;
}

}  // namespace

// Of 0 and 1, a prediction is the expected value, as of a quantity.
std::vector<std::string> prediction_names(const Schema& schema) {
  std::vector<std::string> names{"prediction"};
  for (const std::int64_t value : schema.classes)
    names.push_back("probability_" + class_name(schema, value));
  if (names.size() != 3) return names;
  return {names[1] == "probability_0" && names[2] == "probability_1" ? names[0] : names[2]};
}

std::vector<std::vector<std::string>> prediction_table(const PredictReport& report) {
  return cells_of(report, [](const std::string& text) { return text; });
}

void write_predictions(const std::string& path, const PredictReport& report) {
  require_output_destination(path, OutputKind::predictions);
  std::string text;
  for (const auto& cells : cells_of(report, text_cell)) {
    text += fmt::format("{}\n", fmt::join(cells, ","));
  }
  // Through a symbolic link, as the check went, and not over it.
  AtomicFile file(std::filesystem::weakly_canonical(std::filesystem::absolute(path)));
  file.write(std::as_bytes(std::span(text)));
  file.commit();
}

}  // namespace mpc::analytics
