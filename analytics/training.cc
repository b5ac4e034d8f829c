#include "analytics/training.h"

#include <fmt/core.h>

#include <numeric>
#include <string_view>

#include "analytics/destinations.h"
#include "analytics/fitting.h"
#include "analytics/linear_regression.h"
#include "analytics/logistic_regression.h"
#include "analytics/perceptron.h"
#include "tercet/error.h"

namespace mpc::analytics {
namespace {

constexpr std::int64_t default_width = 32;
constexpr std::int64_t max_width = 1024;
constexpr std::size_t max_hidden_layers = 8;

template <class Number>
void require_within(std::string_view flag, std::optional<Number> value, Number least, Number most) {
  if (!value || (*value >= least && *value <= most)) return;
  throw InputError(fmt::format("{} is {}, but must be from {} to {}", flag, *value, least, most));
}

void check_options(const TrainOptions& options) {
  const auto only_for = [&](std::string_view models, std::string_view flag, bool given) {
    if (!given) return;
    throw InputError(fmt::format("{} is for --model {}; leave it out, since --model {} needs none",
                                 flag, models, name_of(options.model)));
  };
  if (options.model == ModelKind::linear)
    only_for("logistic or mlp", "--l2", options.l2.has_value());
  if (options.model != ModelKind::mlp) {
    only_for("mlp", "--task", options.task.has_value());
    only_for("mlp", "--hidden", !options.hidden.empty());
    only_for("mlp", "--epochs", options.epochs.has_value());
    only_for("mlp", "--batch-size", options.batch_size.has_value());
    only_for("mlp", "--rate", options.rate.has_value());
  }
  require_within<double>("--holdout", options.holdout, 0, 0.99);
  require_within<double>("--l2", options.l2, 0, 1e6);
  require_within<double>("--rate", options.rate, 1e-6, 1e4);
  require_within<std::int64_t>("--epochs", options.epochs, 1, 10'000);
  require_within<std::int64_t>("--batch-size", options.batch_size, 1, block_rows);
  require_within<std::size_t>("the number of --hidden layers", options.hidden.size(), 0,
                              max_hidden_layers);
  for (const std::int64_t width : options.hidden) {
    require_within<std::int64_t>("a --hidden width", width, 1, max_width);
  }
  if (options.save) require_model_destination(*options.save);
}

std::optional<Classes> classes_for(Ledger& ledger, const Layout& layout, const std::string& label,
                                   const TrainOptions& options) {
  if (options.model == ModelKind::logistic) return require_classes(ledger, layout, label, 2);
  if (options.model == ModelKind::linear || options.task == Objective::regress) return std::nullopt;
  if (options.task) return require_classes(ledger, layout, label, max_classes);
  return guess_classes(ledger, layout, label);
}

Schema schema_for(const Layout& layout, const std::string& label,
                  const std::optional<Classes>& classes, const TrainOptions& options) {
  Schema schema{.kind = options.model, .parties = options.parties, .hidden = options.hidden};
  for (const std::string& name : layout.columns) {
    (name == label ? schema.label : schema.features.emplace_back()) = {name,
                                                                       column_owners(layout, name)};
  }
  if (classes) schema.classes = classes->values;
  if (options.model == ModelKind::mlp && schema.hidden.empty()) schema.hidden = {default_width};
  return schema;
}

TrainingData read_data(Ledger& ledger, const TrainOptions& options,
                       std::vector<std::string>& warnings) {
  const Layout layout = lay_out(ledger.session(), options.files);
  const std::int64_t position = column_position(layout, options.label);
  const std::string& label = layout.columns.at(static_cast<std::size_t>(position));
  if (layout.columns.size() == 1) {
    throw InputError(fmt::format(
        "the label '{}' is the only column; add a file or a column of features", options.label));
  }
  std::vector<std::int64_t> features(layout.columns.size());
  std::iota(features.begin(), features.end(), 0);
  std::erase(features, position);

  ledger.note_public(layout_fact);
  ledger.note_public("which column is the label");
  const RowSplit split = split_rows(ledger, layout.rows, options.holdout);
  const std::optional<Classes> classes = classes_for(ledger, layout, label, options);
  // Owners centre without rounding, but then no share holds the means that new rows would need.
  const bool centered =
      options.model == ModelKind::linear && !layout.stacked && !meets_new_rows(options);
  const PooledTable table = pool(ledger, layout, centered);
  if (!centered) warnings = faint_warnings(ledger, layout, table);
  return {.layout = layout,
          .schema = schema_for(layout, label, classes, options),
          .split = split,
          .features = select_columns(table, features),
          .label = select_columns(table, {position}),
          .column_norm = table.column_norm,
          .centered = centered,
          .classes = classes,
          .label_owners = {.to = column_owners(layout, label)}};
}

Fit fit_model(Ledger& ledger, const TrainingData& data, const TrainOptions& options) {
  if (options.model == ModelKind::linear) return fit_linear(ledger, data, options);
  if (options.model == ModelKind::logistic) return fit_logistic(ledger, data, options);
  return fit_perceptron(ledger, data, options);
}

}  // namespace

TrainReport train(Session& session, const TrainOptions& options) {
  check_options(options);
  Ledger ledger(session);
  options.on_progress({"reading", 0});
  std::vector<std::string> warnings;
  const TrainingData data = read_data(ledger, options, warnings);
  const Fit fit = fit_model(ledger, data, options);
  warnings.insert(warnings.end(), fit.warnings.begin(), fit.warnings.end());
  if (options.save) save_model(session, *options.save, fit.model.value());
  return {.schema = data.schema,
          .rows = std::ssize(data.split.training),
          .training = fit.training,
          .held_out_rows = data.split.held_out,
          .held_out = fit.held_out,
          .loss_history = fit.loss_history,
          .warnings = warnings,
          .cost = ledger.cost(),
          .learned = ledger.disclosures()};
}

}  // namespace mpc::analytics
