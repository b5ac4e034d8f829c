#include "analytics/training_plan.h"

#include <fmt/core.h>

#include <string_view>

#include "analytics/classes.h"
#include "analytics/holdout.h"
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

Schema schema_for(const Layout& layout, const std::string& label, const TrainOptions& options) {
  Schema schema{.kind = options.model, .parties = options.parties, .hidden = options.hidden};
  for (const std::string& name : layout.columns) {
    (name == label ? schema.label : schema.features.emplace_back()) = {name,
                                                                       column_owners(layout, name)};
  }
  if (options.model == ModelKind::mlp && schema.hidden.empty()) schema.hidden = {default_width};
  return schema;
}

std::size_t most_classes(const TrainOptions& options) {
  if (options.model == ModelKind::logistic) return 2;
  if (options.model == ModelKind::linear || options.task == Objective::regress) return 0;
  return options.task ? max_classes : max_guessed_classes;
}

}  // namespace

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
}

TrainingPlan plan_training(const TrainOptions& options, const Layout& layout) {
  const std::int64_t position = column_position(layout, options.label);
  if (layout.columns.size() == 1) {
    throw InputError(fmt::format(
        "the label '{}' is the only column; add a file or a column of features", options.label));
  }
  held_out_count(layout.rows, options.holdout);
  const bool linear = options.model == ModelKind::linear;
  return {
      .layout = layout,
      .schema = schema_for(layout, layout.columns.at(static_cast<std::size_t>(position)), options),
      .label_position = position,
      .most_classes = most_classes(options),
      .may_be_quantity =
          options.model != ModelKind::logistic && options.task != Objective::classify,
      // Owners centre without rounding, but then no share holds the means that new rows would need.
      .centered = linear && !layout.stacked && !meets_new_rows(options)};
}

std::vector<std::string> passed_on(const TrainingPlan& plan) {
  const std::string source =
      fmt::format(", passed on by party {}", first_label_owner(plan.schema).number());
  std::vector<std::string> facts{(plan.most_classes == 0
                                      ? "the losses and the warnings about the fit"
                                      : "the losses, any accuracy and the warnings about the fit") +
                                 source};
  // They turn the size of the coefficients into a bound on rounding.
  if (plan.schema.kind == ModelKind::linear) {
    facts.push_back("the label's magnitude and spread" + source);
  }
  if (!plan.centered) {
    facts.emplace_back("which columns vary too little for their size, passed on by their owners");
  }
  return facts;
}

}  // namespace mpc::analytics
