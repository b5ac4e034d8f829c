#include "analytics/prediction.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <span>

#include "analytics/destinations.h"
#include "analytics/hints.h"
#include "analytics/layout.h"
#include "analytics/pooling.h"
#include "mpc/io/atomic_file.h"
#include "tercet/error.h"
#include "tercet/math.h"
#include "tercet/nn.h"

namespace mpc::analytics {
namespace {

// A number comes first, since a file may be called 2.csv.
Party find_party(const std::string& wanted, const PartyNames& names) {
  std::vector<Party> named;
  std::vector<std::string> choices;
  for (const Party party : all_parties) {
    if (wanted == std::to_string(party.number())) return party;
    if (!wanted.empty() && wanted == names.at(static_cast<std::size_t>(party.number()))) {
      named.push_back(party);
    }
    choices.push_back(describe(party, names));
  }
  if (named.size() == 1) return named.front();
  throw InputError(fmt::format("--to '{}' names {} party; give the number or name of one of: {}",
                               wanted, named.empty() ? "no" : "more than one",
                               fmt::join(choices, ", ")));
}

// Where the model's features are in the joint table.
std::vector<std::int64_t> find_features(const Layout& layout, const Schema& schema) {
  std::vector<std::int64_t> positions;
  std::vector<std::string> missing;
  for (const Column& feature : schema.features) {
    if (!column_owners(layout, feature.name).empty()) {
      positions.push_back(column_position(layout, feature.name));
    } else if (feature.owners.size() == 1) {
      missing.push_back(
          fmt::format("'{}' of {}", feature.name, describe(feature.owners[0], schema.parties)));
    } else {
      missing.push_back(fmt::format("'{}'", feature.name));
    }
  }
  if (missing.empty()) return positions;
  throw InputError(fmt::format("the model was trained on {} that no file has: {}; add {}",
                               missing.size() == 1 ? "a column" : "columns",
                               fmt::join(missing, ", "), missing.size() == 1 ? "it" : "them"));
}

// Stacked rows are other records than the recipient's own, so it gets no scores for those.
std::vector<std::int64_t> rows_for(const Layout& layout, std::optional<Party> recipient,
                                   const PartyNames& names) {
  std::vector<std::int64_t> rows;
  std::int64_t next = 0;
  for (const Part& part : layout.parts) {
    const bool wanted = !layout.stacked || recipient.value_or(part.owner) == part.owner;
    for (std::int64_t row = 0; wanted && row < part.table.rows; ++row) rows.push_back(next + row);
    next += part.table.rows;
    if (!layout.stacked) break;
  }
  if (!rows.empty()) return rows;
  throw InputError(fmt::format(
      "the files are stacked, so a party gets the predictions for its own rows, and {} has none; "
      "change or leave out --to",
      describe(recipient.value(), names)));
}

Tensor scores_of(const Model& model, const Tensor& inputs) {
  const Tensor outputs = model.network(inputs);
  if (model.output) return restore(*model.output, outputs);
  return outputs.shape()[1] == 1 ? sigmoid(outputs) : softmax(outputs);
}

// Row by row: probabilities, or a quantity in the label's units.
std::vector<double> open_scores(Ledger& ledger, const Model& model, const Tensor& inputs,
                                const RevealOptions& recipient,
                                const ProgressListener& on_progress) {
  constexpr const char* output = "the predictions";
  const std::int64_t rows = inputs.shape()[0];
  std::vector<double> scores;
  std::int64_t done = 0;
  BatchLoop(ledger, ledger.session().batches({inputs}, block_rows, {.shuffle = false}),
            [&](const Batch& block) {
              return Program("predict").reveal(output, scores_of(model, block[0]), recipient);
            })
      .run([&](const Results& results) {
        const Array block = results.at(output);
        scores.insert(scores.end(), block.reals().begin(), block.reals().end());
        done += block.shape()[0];
        on_progress({"predicting", static_cast<double>(done) / static_cast<double>(rows)});
      });
  if (!model.output) return scores;

  constexpr const char* magnitude = "the magnitude of the label in training";
  const Results results =
      ledger.run(Program("predict/units").reveal(magnitude, model.output->exponent, recipient));
  const double unit = std::exp2(results.at(magnitude).item());
  for (double& score : scores) score *= unit;
  return scores;
}

void choose_classes(PredictReport& report, const std::vector<double>& scores) {
  const std::vector<std::int64_t>& classes = report.schema.classes;
  for (auto row = scores.begin(); row != scores.end(); row += std::ssize(classes)) {
    const auto& probabilities = report.probabilities.emplace_back(row, row + std::ssize(classes));
    const auto best = std::ranges::max_element(probabilities) - probabilities.begin();
    report.predictions.push_back(static_cast<double>(classes.at(static_cast<std::size_t>(best))));
  }
}

void write_csv(const std::string& path, const PredictReport& report) {
  std::string text;
  for (const auto& cells : prediction_table(report)) {
    text += fmt::format("{}\n", fmt::join(cells, ","));
  }
  // Through a symbolic link, as the check went, and not over it.
  AtomicFile file(std::filesystem::weakly_canonical(std::filesystem::absolute(path)));
  file.write(std::as_bytes(std::span(text)));
  file.commit();
}

}  // namespace

PredictReport predict(Session& session, const PredictOptions& options) {
  if (options.output) {
    std::vector<std::string> inputs = options.files;
    inputs.push_back(options.model);
    require_output_destination(*options.output, inputs);
  }
  Ledger ledger(session);
  options.on_progress({"reading", 0});
  const Model model = load_model(session, options.model);
  PredictReport report{.schema = model.schema, .parties = options.parties};
  for (std::size_t i = 0; i < report.parties.size(); ++i) {
    if (report.parties.at(i).empty()) report.parties.at(i) = model.schema.parties.at(i);
  }
  std::optional<Party> party;
  RevealOptions recipient;
  if (options.to) recipient.to = {party.emplace(find_party(*options.to, report.parties))};

  const Layout layout = lay_out(session, options.files, feature_names(model.schema));
  const std::vector<std::int64_t> features = find_features(layout, model.schema);
  const std::vector<std::int64_t> rows = rows_for(layout, party, report.parties);
  ledger.note_public(layout_fact);
  ledger.note_public("the model's columns, classes and layer sizes");
  Columns columns = select_columns(pool(ledger, layout), features);
  columns.mantissas = take(columns.mantissas, constant(rows));

  const std::vector<double> scores = with_hint(
      "a value is too far from those that the model was trained on; check each column's unit, and "
      "look for codes such as 999999999 that stand for a missing value",
      [&] {
        const Tensor inputs =
            standardize(ledger, model.input, to_units_of(ledger, model.input, columns),
                        input_bits(model.schema.kind));
        return open_scores(ledger, model, inputs, recipient, options.on_progress);
      });
  if (model.schema.classes.size() > 2) {
    choose_classes(report, scores);
  } else {
    report.predictions = scores;
  }
  if (options.output) write_csv(*options.output, report);
  report.cost = ledger.cost();
  report.learned = ledger.disclosures();
  return report;
}

std::vector<std::vector<std::string>> prediction_table(const PredictReport& report) {
  const std::vector<std::int64_t>& classes = report.schema.classes;
  std::vector<std::vector<std::string>> table{{"row", "prediction"}};
  if (classes.size() > 2) {
    for (const std::int64_t value : classes)
      table[0].push_back(fmt::format("probability_{}", value));
  }
  // Six decimals are all that a probability has. A quantity may have a large offset.
  const auto probability = [](double value) { return fmt::format("{:.6f}", value); };
  for (std::size_t row = 0; row < report.predictions.size(); ++row) {
    const double prediction = report.predictions[row];
    table.push_back({std::to_string(row + 1), classes.size() == 2
                                                  ? probability(prediction)
                                                  : fmt::format("{:.10g}", prediction)});
    if (classes.size() <= 2) continue;
    for (const double value : report.probabilities[row]) table.back().push_back(probability(value));
  }
  return table;
}

}  // namespace mpc::analytics
